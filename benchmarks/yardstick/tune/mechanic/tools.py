"""A garage's workshop. The data is made up, and no call changes it."""

OWNERS = {"Noor Haddad": "LK21 VTX", "Pete Marlow": "RG68 ABD", "高橋 健": "YB70 MNP"}
JOBS = {
    "LK21 VTX": {"job_no": 5120, "work": "clutch", "stage": "waiting for parts"},
    "RG68 ABD": {"job_no": 5133, "work": "brake pads", "stage": "ready"},
    "YB70 MNP": {"job_no": 5147, "work": "timing belt", "stage": "on the ramp"},
}
BILLS = {5120: (310, 185), 5133: (64, 55), 5147: (142, 260)}
PARTS = {"wiper blade": (14, 9.5), "oil filter": (3, 12.25), "battery": (0, 118)}


def car_of(owner: str) -> list[dict]:
    """Find a customer's car."""
    words = owner.lower().split()
    found = (name for name in OWNERS if words and all(word in name.lower() for word in words))
    return [{"owner": name, "plate": OWNERS[name]} for name in found]


def job_for(plate: str) -> dict:
    """The open job on a vehicle."""
    if plate.upper() not in JOBS:
        raise ValueError(f"no open job for {plate}")
    return JOBS[plate.upper()]


def bill(job_no: int) -> dict:
    """What a job costs so far."""
    parts, labour = BILLS[job_no]
    return {"parts_gbp": parts, "labour_gbp": labour, "total_gbp": parts + labour}


def part(name: str) -> dict | None:
    """Stock and price of a spare part."""
    found = PARTS.get(name.lower().removesuffix("s"))
    return found and {"on_shelf": found[0], "price_gbp": found[1]}


def free_ramps() -> int:
    """How many ramps are free now."""
    return 2


def reorder(name: str, quantity: int) -> str:
    """Order more of a spare part from the supplier."""
    return f"Ordered {quantity} of {name}."


def finish_job(job_no: int) -> str:
    """Mark a job as finished."""
    return f"Job {job_no} ({BILLS[job_no][0]} in parts) is finished."
