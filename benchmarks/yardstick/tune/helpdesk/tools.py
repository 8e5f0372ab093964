"""An office's IT helpdesk. The data is made up, and no call changes it."""

from datetime import date

USERS = [
    {"id": "u4821", "name": "Priya Nair", "team": "Finance"},
    {"id": "u3307", "name": "Tom Becker", "team": "Legal"},
    {"id": "u5590", "name": "佐藤健", "team": "Sales"},
]
TICKETS = {
    5012: {"subject": "Screen flickers", "status": "escalated", "assetTag": "LT-0931"},
    5047: {"subject": "VPN drops", "status": "waiting for parts", "assetTag": "LT-0477"},
    5063: {"subject": "Battery swollen", "status": "resolved", "assetTag": "LT-0610"},
}
RAISED_BY = {"u4821": [5012], "u3307": [5047], "u5590": [5063]}
ASSETS = {
    "LT-0931": {"model": "ThinkPad T14", "ramGb": 32, "diskGb": 512},
    "LT-0477": {"model": "Latitude 7440", "ramGb": 16, "diskGb": 256},
    "LT-0610": {"model": "EliteBook 840", "ramGb": 64, "diskGb": 960},
}
ROTA = ["Ingrid", "Mateo", "Chidi", "Hana", "Rafael"]


def searchUsers(query: str) -> list:
    """Search the staff directory by name."""
    wanted = query.lower().replace(" ", "")
    return [user for user in USERS if wanted and wanted in user["name"].lower().replace(" ", "")]


def listTickets(userId: str) -> list | dict:
    """List the tickets that a user has raised."""
    if userId not in RAISED_BY:
        return {"error": "unknown userId"}
    return [{"id": number, **TICKETS[number]} for number in RAISED_BY[userId]]


def getTicket(ticketId: int) -> dict:
    """Get one ticket by its number."""
    return TICKETS.get(ticketId, {"error": "ticket not found"})


def getAsset(assetTag: str) -> dict:
    """Get a computer's model, memory and disk."""
    return ASSETS.get(assetTag, {"error": "asset not found"})


def whoIsOnCall(day: str) -> str | dict:
    """Name the technician on call on a day (YYYY-MM-DD)."""
    ahead = (date.fromisoformat(day) - date.today()).days
    return ROTA[ahead % len(ROTA)] if abs(ahead) < 90 else {"error": "no rota for that day"}


def setAccountLocked(userId: str, locked: bool) -> dict:
    """Lock or unlock a user's account."""
    if userId not in RAISED_BY:
        return {"error": "unknown userId"}
    return {"ok": True, "userId": userId, "locked": locked}
