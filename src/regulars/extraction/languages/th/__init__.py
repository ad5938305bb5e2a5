"""Thai."""

from regulars.extraction.languages.language import Language, SummaryWords
from regulars.extraction.languages.th.comparing import KEYWORDS, NAMES
from regulars.extraction.languages.th.dates import DATES
from regulars.extraction.languages.th.numbers import NUMBERS
from regulars.extraction.languages.th.secrets import SECRETS

THAI = Language(
    code="th",
    signs="[\u0e01-\u0e4e]{2,6}",
    summary=SummaryWords(open="รอดำเนินการ", settled="เรียบร้อยแล้ว", due="กำหนด", full_stop=""),
    keywords=KEYWORDS,
    names=NAMES,
    dates=DATES,
    references={
        "order": "คำสั่งซื้อ",
        "booking": "การจอง",
        "ticket": "เคส",
        "claim": "เคลม",
        "tracking": "พัสดุ",
        "invoice": "ใบแจ้งหนี้",
        "policy": "กรมธรรม์",
        "account": "บัญชี",
        "reference": "เลขอ้างอิง",
    },
    numbers=NUMBERS,
    secrets=SECRETS,
)
