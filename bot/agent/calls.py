"""One hook call, as `forward.describe` sends it."""

from bot.contract.frozen import Frozen

_EDITORS = {"create", "edit", "write", "multiedit", "notebookedit", "apply_patch", "str_replace", "insert"}
# These take a `command` that says whether they read or write.
_MIXED = {"str_replace_editor", "str_replace_based_edit_tool"}
_SHELLS = {"bash", "powershell", "shell"}


class TaskLocator(Frozen):
    numbers: tuple[int, ...] = ()  # a pull request's or an issue's, the most exact first
    branch: str | None = None
    head: str | None = None


class HookCall(TaskLocator):
    event: str | None = None
    session: str = ""
    tool: str = ""
    paths: tuple[str, ...] = ()
    command: str | None = None
    status: str | None = None

    @property
    def edits(self) -> tuple[str, ...]:
        """An unknown tool is taken to edit nothing."""
        tool = self.tool.lower()
        # A shell has paths only when it applies a patch.
        return self.paths if tool in _EDITORS | _SHELLS or (tool in _MIXED and self.command != "view") else ()

    @property
    def shell_command(self) -> str | None:
        return self.command if self.tool.lower() in _SHELLS else None


class Submission(TaskLocator):
    record: str = ""
