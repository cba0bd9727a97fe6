# The findings that only `checkpoint backtest` has. For the rest it uses the words of `verify`, in local.yml.
base.not_checked:
  title: "Base: not checked, as this clone lacks the pull request's head"
contract.not_checked:
  title: "The contract that the policy asks for: not checked, as git holds no issue"
evidence.not_checked:
  title: "The evidence that the policy asks for: not checked, as git holds no description or comment"
