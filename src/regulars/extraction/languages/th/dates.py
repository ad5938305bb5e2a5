"""How Thai names a day."""

from regulars.extraction.languages.language import DateWords

DATES = DateWords(
    weekdays=("จันทร์", "อังคาร", "พุธ", "พฤหัส", "ศุกร์", "เสาร์", "วันอาทิตย์"),
    months=tuple(
        r"มกรา|ม\.ค กุมภา|ก\.พ มีนา|มี\.ค เมษา|เม\.ย พฤษภา|พ\.ค มิถุนา|มิ\.ย กรกฎา|ก\.ค สิงหา|ส\.ค "  # noqa: SIM905
        r"กันยา|ก\.ย ตุลา|ต\.ค พฤศจิกา|พ\.ย ธันวา|ธ\.ค".split()
    ),
    days_ahead=("(?:วัน|เช้า|บ่าย|เย็น|คืน)นี้", "พรุ่งนี้", "มะรืน"),
    this="นี้",
    next="หน้า",
    next_month="เดือนหน้า",
    hour=r"\d[\d.:]* ?(?:โมง|ทุ่ม|น\.)",
    one="หนึ่ง",
    hours=r"ชั่วโมง|ชม\.",
    days="วัน",
    working_days="วันทำการ",
    weeks="สัปดาห์|(?<!วัน)อาทิตย์",
    has_spelled_numbers=False,
)
