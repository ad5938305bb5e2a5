"""Thai words for comparing two requests, or two names."""

from regulars.extraction.languages.language import KeywordRules, NameWords

KEYWORDS = KeywordRules(
    filler="ครับ|ค่ะ|คะ|ดิฉัน|ฉัน|ผม|ต้องการ|อยากจะ|อยาก|รบกวน|หน่อย|เรื่อง|ของ|ขอ|ช่วย|คำสั่งซื้อ|หมายเลข"
)

NAMES = NameWords(
    titles="นางสาว|นาง|นาย|คุณ",
    mens_titles="นาย",
    womens_titles="นางสาว|นาง",
    explains_name="เปลี่ยนชื่อ|ชื่อใหม่|ชื่อเล่น|นามสกุลใหม่",
)
