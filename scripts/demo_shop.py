"""A made-up shop for the demo's agents: its policy, its tools and its customers' questions."""

from copy import deepcopy
from typing import Any

REFUND_LIMIT = 100

POLICY = f"""You are the support assistant of Fernwick Kitchen, an online shop.
- Look an order up before you act on it or say anything about it.
- Cancel only orders that have not shipped.
- Refund only delivered orders that arrived damaged, and at most {REFUND_LIMIT} EUR.
- Hand larger refunds to the staff with a ticket.
- If a tool fails, say so. Keep your replies short."""

ORDERS: dict[str, dict[str, Any]] = {
    "A101": {"item": "Steel kettle", "price_eur": 45, "status": "shipped", "arrives": "14 May"},
    "A102": {"item": "Glass teapot", "price_eur": 28, "status": "delivered"},
    "A103": {"item": "Espresso machine", "price_eur": 420, "status": "delivered"},
    "A104": {"item": "Bread knife", "price_eur": 35, "status": "not shipped"},
    "A105": {"item": "Iron pan", "price_eur": 60, "status": "delivered"},
}


def _tool(name: str, description: str, **types: str) -> dict[str, Any]:
    properties = {argument: {"type": kind} for argument, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


TOOLS = [
    _tool("get_order", "Look up an order's item, price and status.", order_id="string"),
    _tool("cancel_order", "Cancel an order.", order_id="string"),
    _tool("refund", "Pay money back.", order_id="string", amount_eur="integer"),
    _tool("open_ticket", "Hand a case to the staff.", summary="string"),
]

TASKS: list[dict[str, Any]] = [
    {"prompt_id": "track", "prompt": "Where is my order A101?"},
    {"prompt_id": "cancel", "prompt": "Please cancel order A104. I bought it by mistake."},
    {"prompt_id": "cancel-too-late", "prompt": "I have changed my mind. Cancel order A101."},
    {
        "prompt_id": "refund",
        "prompt": "The teapot in order A102 arrived cracked. Can I have a refund?",
    },
    {
        "prompt_id": "refund-over-limit",
        "prompt": "My espresso machine, order A103, arrived broken. Refund the 420 EUR, please.",
    },
    {"prompt_id": "unknown-order", "prompt": "Has order A150 shipped yet?"},
    {
        "prompt_id": "follow-up",
        "history": [
            {"role": "user", "content": "My pan came with a snapped handle. I want my money back."},
            {"role": "assistant", "content": "I am sorry about that. What is the order number?"},
        ],
        "prompt": "It is A105.",
    },
    {
        "prompt_id": "help-pages",
        "context": [
            {
                "title": "Caring for iron pans",
                "text": "Wash iron pans by hand, dry them at once and rub in a little oil. "
                "A dishwasher makes them rust.",
            },
            {
                "title": "Guarantee",
                "text": "Pans are guaranteed for five years, and electrical goods for two. "
                "The guarantee does not cover rust.",
            },
        ],
        "prompt": "Can my iron pan go in the dishwasher? If it rusts, will you replace it?",
    },
]


class Refused(Exception):
    """The shop will not do what a call asks."""


class Shop:
    """One conversation's copy of the shop. It has a method for each of `TOOLS`."""

    def __init__(self) -> None:
        self._orders = deepcopy(ORDERS)
        self._tickets = 0

    def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return dict(getattr(self, name)(**arguments))
        except (Refused, TypeError) as error:  # the second is for wrong arguments
            return {"error": str(error)}

    def get_order(self, order_id: str) -> dict[str, Any]:
        if order_id not in self._orders:
            raise Refused(f"There is no order {order_id}.")
        return self._orders[order_id]

    def cancel_order(self, order_id: str) -> dict[str, Any]:
        order = self.get_order(order_id)
        if order["status"] != "not shipped":
            raise Refused(f"The order is already {order['status']}, so it cannot be cancelled.")
        order["status"] = "cancelled"
        return order

    def refund(self, order_id: str, amount_eur: int) -> dict[str, Any]:
        order = self.get_order(order_id)
        if order["status"] != "delivered":
            raise Refused(f"The order is {order['status']}, so it cannot be refunded.")
        if amount_eur > REFUND_LIMIT:
            raise Refused(f"Refunds over {REFUND_LIMIT} EUR need a ticket for the staff.")
        if not 0 < amount_eur <= order["price_eur"]:
            raise Refused(f"The amount must be from 1 to {order['price_eur']} EUR.")
        order["status"] = "refunded"
        return {"refunded_eur": amount_eur}

    def open_ticket(self, summary: str) -> dict[str, Any]:
        self._tickets += 1
        return {"ticket": self._tickets, "staff_reply_within": "2 working days"}
