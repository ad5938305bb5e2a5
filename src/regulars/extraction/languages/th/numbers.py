"""Numbers in Thai."""

from regulars.extraction.languages.number_words import NumberWords, counted

NUMBERS = NumberWords(
    values=(counted("ศูนย์ หนึ่ง/เอ็ด สอง/ยี่/โท สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ", 0) | {"ร้อย": 100, "พัน": 1000}),
    repeats={"ดับเบิล": 2, "ตอง": 3},
    pauses="เอ่อ|อ่า|แล้วก็|ขีด|ครับ|ค่ะ",
    lookalikes="ห้า[มง]|สามารถ|สามี|โท[รษ]|ยี่ห้อ|พันธ|เก้าอี้|(?<=เรียบ)ร้อย",
)
