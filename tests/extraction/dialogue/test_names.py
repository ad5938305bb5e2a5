import pytest

ASK = "A: Could I take your name?"


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (["C: Hello, my name is Ingrid Halvorsen and my router is dead."], "Ingrid Halvorsen"),
        (["C: yeah hi um this is kwame boateng i need a new card"], "kwame boateng"),
        (["C: Bonjour, je m'appelle Élodie Fournier."], "Élodie Fournier"),
        (["C: Buenas, soy Ramón Quiroga y quiero un reembolso."], "Ramón Quiroga"),
        (["C: ดิฉันชื่อกัญญา ทองดี ค่ะ"], "กัญญา ทองดี"),
        (["C: Hi Derek, this is Mrs. Aoife O'Brien."], "Aoife O'Brien"),
        ([ASK, "C: Hope"], "Hope"),
        ([ASK, "C: Sure, Li Wei, account 448120"], "Li Wei"),
        (["A: Your first name?", "C: Noor", "A: And your last name?", "C: Haddad"], "Noor Haddad"),
        (["C: My name is Jon Pratt.", "C: Sorry, it's John Pratt, not Jon."], "John Pratt"),
        (["C: My name is Joseph Lindqvist.", "C: Call me Joe."], "Joseph Lindqvist"),
        (["A: Am I speaking with Petra Novak?", "C: Yes, speaking."], "Petra Novak"),
        (["C: I'm Ada Clark.", "C: Sorry, Clarke with an E."], "Ada Clarke"),
        (["C: I'm Ada Clark.", "C: Sorry, my surname is Whitby now."], "Ada Whitby"),
        ([ASK, "C: Bond. Emma Bond."], "Emma Bond"),
        (["C: I'm Ada Clark.", "A: And the passenger's name?", "C: Ida Clark"], "Ada Clark"),
    ],
)
def test_the_customers_own_name_is_kept_as_spelled(read, lines, name):
    found = read(*lines).name
    assert found.value == name
    assert any(found.quote in line for line in lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["A: Hello, my name is Greta Olsen. How can I help?", "C: Hi Greta, my bill is wrong."],
        ["C: My wife Simone Keller placed the order."],
        ["C: I'm Appalled. This is Shocking."],
        ["A: Am I speaking with Petra Novak?", "C: No, wrong number."],
        ["A: Welcome back, Petra Novak!", "C: Yes, hello."],
        ["A: What is your mother's maiden name?", "C: Castellano"],
        ["A: Who should receive the transfer?", "C: Marco Bellini"],
        ["A: Which branch was it?", "C: Kingston Park"],
        ["C: I'd like to add a passenger.", "A: And the name?", "C: Marco Bellini"],
        [ASK, "C: Why do you need that?"],
    ],
)
def test_other_names_and_other_words_are_not(read, lines):
    assert read(*lines).name is None
