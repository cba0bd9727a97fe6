name: Agent task
description: A task for a coding agent, with terms that Checkpoint holds it to.
# Checkpoint finds each term by its label.
body:
  - type: textarea
    id: goal
    attributes:
      label: Goal
      description: What is wrong or wanted, and how to see it.
    validations:
      required: true
  - type: textarea
    id: allowed
    attributes:
      label: Allowed paths
      description: One path or pattern a line. If empty, any path but the protected ones.
      placeholder: |
        src/orders/**
        tests/orders/**
  - type: textarea
    id: forbidden
    attributes:
      label: Do not touch
      description: Paths that stay as they are, even inside the allowed ones.
      placeholder: src/orders/generated/**
  - type: textarea
    id: validation
    attributes:
      label: Validation
      description: Commands that must pass, one a line.
      placeholder: {{ command | quoted }}
  - type: textarea
    id: acceptance
    attributes:
      label: Acceptance criteria
      description: For the agent and the reviewer. Not checked by machine.
  - type: dropdown
    id: class
    attributes:
      label: Task class
      description: How much evidence to ask for. If empty, the paths, the commands and CI.
      options:
        - small_reversible_edit
        - investigation_then_change_proposal
        - cross_repository
        - customer_path
        - irreversible
