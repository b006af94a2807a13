"""What English signs, units and abbreviations stand for. A bar parts the readings of one."""


def _table(entries: str) -> dict[str, list[str]]:
    """Read ``name name: reading | reading;`` entries. A lone ``_`` is a reading of no words."""
    table = {}
    for entry in entries.split(";"):
        names, _, readings = entry.partition(": ")
        for name in names.split():
            table[name] = [reading.strip().strip("_") for reading in readings.split("|")]
    return table


SIGNS = _table(
    """%: percent; &: and; @: at; +: plus; =: equals | is | equal to; \u00d7: times | by;
    \u00f7: divided by; \u00b1: plus or minus; \u00b0: degrees | degree; \u00a7: section;
    $: dollars | dollar; \u00a3: pounds | pound; \u20ac: euros | euro; \u00a2: cents | cent;
    \u00a5: yen; \u20b9: rupees | rupee; \u00b2: squared | two; \u00b3: cubed | three"""
)
SIGNS_BEFORE_NUMBERS = _table(
    """- \u2013: minus | negative | _; #: number | _; ~: about | _; <: less than | under | _;
    >: more than | over | _"""
)
SIGNS_BETWEEN_NUMBERS = _table(
    """- \u2012 \u2013: to | _ | through | minus; :: to | _; /: _ | over | out of | slash;
    ': foot | _; *: times; x: by | times; ^: to the"""
)
SIGNS_IN_ADDRESSES = _table(".: dot; /: slash; :: colon; -: _ | dash")
CENTS = _table("$ \u20ac: cents | cent; \u00a3: pence | p")
SCALES = _table(
    """hundred: hundred; k thousand: thousand; m mm mn mil million: million;
    b bn billion: billion; tn trillion: trillion"""
)
UNITS = _table(
    """mm: millimeters | millimeter; cm: centimeters | centimeter; km: kilometers | kilometer;
    m: meters | meter | million | minutes; in: inches | inch; ft: feet | foot; yd yds: yards | yard;
    mi: miles | mile; mg: milligrams | milligram; g: grams | gram; kg: kilograms | kilogram | kilos;
    lb lbs: pounds | pound; oz: ounces | ounce; ml: milliliters | milliliter; l: liters | liter;
    tsp: teaspoons | teaspoon; tbsp: tablespoons | tablespoon; ms: milliseconds | millisecond;
    s sec secs: seconds | second; min mins: minutes | minute; h hr hrs: hours | hour;
    yr yrs: years | year; mph: miles per hour | miles an hour; m/s: meters per second;
    km/h kph: kilometers per hour | kilometers an hour; hz: hertz; khz: kilo hertz;
    mhz: megahertz; ghz: gigahertz; db: decibels; kb: kilobytes; mb: megabytes | megabyte;
    gb: gigabytes | gigabyte | gigs; tb: terabytes; v: volts | volt; w: watts | watt;
    kw: kilowatts | kilowatt; kwh: kilowatt hours; k: thousand; bn: billion; x: times | by;
    p: pence; am: a m; pm: p m; usd: dollars; eur: euros; gbp: pounds; sq: square;
    \u00b0c \u2103: degrees celsius | degrees | degrees c | degrees centigrade | celsius;
    \u00b0f \u2109: degrees fahrenheit | degrees | degrees f | fahrenheit"""
)
ABBREVIATIONS = _table(
    """mt: mount; ft: fort | featuring; ave: avenue; blvd: boulevard; rd: road; hwy: highway;
    capt: captain; col: colonel; gen: general; gov: governor; lt: lieutenant; sgt: sergeant;
    rev: reverend; sen: senator; sr: senior; dept: department; govt: government;
    approx: approximately; vs: versus; e.g: for example; i.e: that is; w/o: without;
    vol: volume; ch: chapter; jan: january; feb: february; mar: march; apr: april; aug: august;
    sep sept: september; oct: october; nov: november; dec: december; mon: monday;
    tue tues: tuesday; thu thur thurs: thursday; fri: friday"""
)
ABBREVIATIONS_BEFORE_NUMBERS = _table("no: number; nos: numbers; p: page; pp: pages; fig: figure")
MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
]
VULGAR_FRACTIONS = "\u00bc-\u00be\u2150-\u215e"  # as a range of a regular expression
