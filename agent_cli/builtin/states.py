"""Postal codes of states, which people write after a city and the geocoder does not give."""

_LISTS = {
    "us": """
        AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado,
        CT Connecticut, DE Delaware, DC District of Columbia|Washington DC, FL Florida,
        GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas,
        KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan,
        MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada,
        NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina,
        ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
        SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont,
        VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
    """,
    "ca": """
        AB Alberta, BC British Columbia, MB Manitoba, NB New Brunswick,
        NL Newfoundland and Labrador, NS Nova Scotia, NT Northwest Territories, NU Nunavut,
        ON Ontario, PE Prince Edward Island, QC Quebec, SK Saskatchewan, YT Yukon
    """,
    "au": """
        ACT Australian Capital Territory, NSW New South Wales, NT Northern Territory,
        QLD Queensland, SA South Australia, TAS Tasmania, VIC Victoria, WA Western Australia
    """,
}
STATES = {
    country: dict(entry.strip().split(" ", 1) for entry in entries.split(","))
    for country, entries in _LISTS.items()
}
"""By country code, then postal code. A bar parts two names of one state."""
