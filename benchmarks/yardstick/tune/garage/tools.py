"""A car repair shop. The data is made up, and no call changes it."""

OWNERS = {"Priya Nair": "KX19 TLB", "Tom Becker": "LD68 WRA", "佐藤": "MJ21 QPE"}
JOBS = [
    {"job_no": 5081, "plate": "KX19 TLB", "work": "clutch", "state": "waiting for parts"},
    {"job_no": 5094, "plate": "LD68 WRA", "work": "brakes", "state": "ready"},
    {"job_no": 5102, "plate": "MJ21 QPE", "work": "exhaust", "state": "on the ramp"},
]
BILLS = {5081: 742.5, 5094: 318.0, 5102: 186.4}
PARTS = {"wiper blade": 37, "oil filter": 14, "spark plug": 62}


def vehicle_of(owner: str) -> dict:
    """Find a customer's car."""
    if owner not in OWNERS:
        return {"error": f"no customer called {owner}"}
    return {"owner": owner, "plate": OWNERS[owner]}


def open_jobs(plate: str) -> list:
    """List the repair jobs on a car, by its number plate."""
    return [job for job in JOBS if job["plate"] == plate]


def job_bill(job_no: int) -> dict:
    """Get the amount to pay for a job."""
    if job_no not in BILLS:
        return {"error": "unknown job"}
    return {"job_no": job_no, "total_gbp": BILLS[job_no]}


def parts_on_shelf(part: str) -> int:
    """Count how many of a part are in the store room."""
    return PARTS[part.lower().replace("_", " ").removesuffix("s")]


def text_customer(plate: str, message: str) -> str:
    """Send a text message to a car's owner."""
    if plate not in OWNERS.values():
        raise ValueError("no car has that plate")
    return "sent"


def cancel_job(job_no: int) -> dict:
    """Cancel a repair job."""
    return {"job_no": job_no, "cancelled": True} if job_no in BILLS else {"error": "unknown job"}
