"""Thai."""

from regulars.extraction.languages.language import Language, SummaryWords

THAI = Language(
    code="th",
    signs="[\u0e01-\u0e4e]{2,6}",
    summary=SummaryWords(open="รอดำเนินการ", settled="เรียบร้อยแล้ว", due="กำหนด", full_stop=""),
)
