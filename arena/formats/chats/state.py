"""What the later parts of a chat can refer to: its calls and its documents."""

from collections import OrderedDict, defaultdict
from itertools import islice

from arena.messages.parts import DocumentPart, ToolCall, ToolResult

_MOST_SEARCHED = 100


class ChatState:
    def __init__(self) -> None:
        self.documents: list[DocumentPart] = []  # in the order of the file
        self._places: dict[str, list[int | None]] = defaultdict(list)
        self._waiting: OrderedDict[str, str] = OrderedDict()  # the tool's name for each call's id
        self._call_count = 0
        self._is_step_over = False

    def add_document(self, kind: str, document: DocumentPart | None) -> None:
        """Count a block of this kind. One with no text, such as a PDF, has a number too."""
        self._places[kind].append(len(self.documents) if document else None)
        if document:
            self.documents.append(document)

    def place_of(self, kind: str, number: int | None) -> int | None:
        """Return the place in `documents` of a block. Anthropic numbers each kind on its own."""
        places = self._places[kind]
        return places[number] if number is not None and number < len(places) else None

    def call(self, name: str, arguments: str, call_id: str = "") -> ToolCall:
        if self._is_step_over:
            self._waiting.clear()
            self._is_step_over = False
        self._call_count += 1
        call_id = call_id or f"\0{self._call_count}"  # no id in a file can have this character
        self._waiting[call_id] = name
        return ToolCall(name, arguments, call_id)

    def result(
        self, text: str, call_id: str = "", name: str = "", is_error: bool = False
    ) -> ToolResult:
        """A result with no id goes to the first waiting call, of its tool if it names one."""
        if not call_id:
            waiting = list(islice(self._waiting, _MOST_SEARCHED))
            same_tool = [one for one in waiting if self._waiting[one] == name]
            call_id = next(iter(same_tool or waiting), "")
        self._waiting.pop(call_id, None)
        self.end_step()
        return ToolResult(text, call_id, is_error)

    def end_step(self) -> None:
        """Note that calls which are still waiting at the next call never got a result."""
        self._is_step_over = True
