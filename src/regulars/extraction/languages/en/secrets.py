"""How secrets and references are spoken of in English."""

from regulars.extraction.languages.secret_words import SecretWords

SECRETS = SecretWords(
    pins=r"""(?<!rolling\s)(?<!safety\s)(?<!lapel\s)(?<!\sen\s)[mt]?p~i~ns? pen_(?:number|code) c~v~v2?
    c~v~c2? cv2 (?:cid|c~c~v|c~s~c)(?!-[\d-]{5}) o~t~p p~u~k 2fa mfa card_verification authenticator
    key_?(?:safe|pad|box|lock|locker|cabinet|code) lock_?box (?:code|combination)_lock
    (?:intercom|entry_?phone|entrance|lobby|barrier|shed|box|lift|elevator)_(?:code|combination|combo)s?
    (?:security|verification|access|secret|one_time|authentication|sms|login|unlock|banking)_(?:code|number)s?
    (?:door|gate|entry|alarm|lock|padlock|safe|garage|buzzer|building|locker)_(?:code|combination|combo)s?
    (?:code|combination)_(?:for|to|on)_(?:the|my|our|your)_(?:[a-z]+_)?(?:door|gate|alarm|safe|lock|garage)
    (?:code|combination)_(?:for|to)_(?:the|my|our|your)_(?:[a-z]+_)?(?:box|room|flat|apartment|unit|building)
    digit_code (?:flip|turn)_(?:it|(?:the|your)_card)_over signature_(?:strip|panel)
    back_of_(?:the|your|my)_card (?:digits|numbers?|code)_(?:on|off|from|at)_the_(?:back|reverse)(?!_of_)
    (?:confirmation_)?(?:code|digits)(?=(?:_[a-z']+){0,3}_(?:sent|texted)\b)
    (?:sent|texted|emailed)(?:_[a-z0-9']+){0,3}_(?:code|digits)""",
    passwords=r"""pa?s{1,3}_?(?:w[ord]{1,4}|ow?rd)s? pwd?(?!-[\d-]{5}) p/w pass_?(?:phrase|code|key)
    code_?word credentials secret(?=["']?\s?[=:]) authorization(?=["']?:_["']?basic)
    (?:security|secret|memorable)_(?:answer|word|phrase|place|information) (?:mother|mum|mom)'?s?_maiden_name
    (?:your|my)_first_pet name_of_(?:your|my)_(?:first|primary|elementary|childhood)_[a-z]+
    your_(?:childhood_(?:nickname|best_friend|hero)|favou?rite_teacher) (?:father|mother)'?s_middle_name
    (?:street|road|town|city)_(?:did_)?you_gr[eo]w_up (?:where|city|town)_(?:were_you|you_were)_born
    (?:was|of)_your_first_(?:car|school) (?:city|town|place)_of_birth
    (?:security|secret)_question (?:backup|recovery|seed)_(?:code|key|phrase|words)s?
    (?<=my\s)pass(?=\sis) (?<!boarding\s)pass(?=:) login(?=:) login_details token bearer client_secret
    (?:wi_?fi|network|wpa2?|api|access|secret|private|licen[cs]e|product).?key
    (?:wi_?fi|wireless|wlan|wpa[23]?|wep|hotspot)_(?:(?:security|network|access)_)?(?:key|code|pass)
    (?:router|internet|broadband|security|encryption)_key (?:wi_?fi|ssid)[^.?!]{0,40}?_key(?=_is|:)
    key_(?:on|from|under)_(?:the_[a-z]+_of_)?(?:the|my|your)_(?:router|modem|hub)
    (?:key|code)_(?:for|to|of)_(?:the|my|our|your)_(?:[a-z]+_)?(?:wi_?fi|wireless|network|router|hotspot)""",
    cards=r"""(?:card|cc|visa|mastercard|amex)_(?:numbers?|num|no|details|digits) long_number
    (?:sixteen|16)_digits? last_(?:four|4)(?!_(?:days|weeks|months|years|times|[a-z]+s\b(?<!digits)))""",
    bank_accounts=r"""iban ach(?!-\d) routing rt[gn] aba sort_code bsb transit_number
    bank_(?:account|acct|details) (?:checking|chequing|savings?|current)_(?:account|acct|ac)""",
    national_ids=r"""s~s~n ss(?=\s?[\#:]|_(?:number|no)|\s\d) soc(?:ial)?\.?_sec(?:urity)?
    (?:(?<=my\s)|(?<=your\s)|(?<=of\s))(?:social(?!_media)|sin|[et]in|id_number|identity_number) sin_number
    (?:national|social)_insurance ni_number nino itin aadhaa?r passport tfn ppsn? bsn cpf nric nhs mbi ohip
    (?:national|tax|taxpayer|government|citizen|state|emirates|voter)_(?:id|identity|identification)
    (?:tax|taxpayer|tax_file|dl|licen[cs]e|health|health_card|medical_record)_(?:number|no|id)
    (?:health|medical|dental)_(?:insurance|plan)_(?:number|no|id) insurance_(?:(?:member|subscriber)_)?id
    insurance_(?:card|(?:member|subscriber)_(?:number|no)) [eg]hic
    (?:aetna|cigna|humana|anthem|kaiser|bupa|bcbs|blue_(?:cross|shield)),?_(?:number|no|id)
    medic(?:are|aid) (?:id|identity|health)_card driver'?s?_licen[cs]e driving_licen[cs]e""",
    births=r"""d~o~b (?:date|year)_of_birth birth_?(?:date|year) born
    (?<!\ba\s)(?<!happy\s)birthday(?!_(?:cake|card|code|gift|party|present|treat))""",
    hints=r"""cards? cc visa master_?card amex american_express debit codes? combination (?<=my\s)checking
    savings (?:three|four|six|[346])(?=_digits) last_(?:three|3) the_back(?!_of) atm
    (?:log|sign)(?:g?ing)?_?in texted (?:the|a|that|your)_text sms verification get_in(?!_touch) doors? gate
    alarm""",
    accounts="accounts? acct? a/c",
    members=r"""(?<!gym\s)(?<!club\s)(?<!loyalty\s)(?<!rewards\s)member(?:ship)?_?(?:number|num|no|id|code|\#)
    (?:subscriber|enrollee|beneficiary)_(?:number|no|id|code) (?<!family\s)member(?=\s[a-z]{0,3}\d)""",
    references=r"""(?<!in\s)orders? tickets? (?<!lower\s)(?<!upper\s)(?<!in\s)cases? claims? references? refs?
    bookings? reservations? confirmations? invoices? receipts? tracking parcels? packages? shipments?
    deliver(?:y|ies) consignment polic(?:y|ies) contract serial imei application meter transactions? rma
    returns? quotes? po pnr locator itinerary trip ride job incident complaint dispute request report file
    permit bills? plan loan subscription agreement lease prescription rx waybill awb docket citation
    membership registration vin plate appointment notice (?:mortgage|loan)_account
    (?:bag|baggage|asset|service)_tag (?:logged|raised|filed|opened|booked)(?:_[a-z]+){0,2}_(?:as|under)
    (?:customer|client|member|loyalty|rewards|patient|student|resident)_(?:number|no|id|code)
    (?:employee|purchase|flyer|user|repair|family)_(?:number|no|id|code)
    (?:news|updates?|progress|movement|following_up)_on status_of (?:client|member)(?=\s)
    (?:company|shop|seller|merchant|scheme|letter|group)_(?:number|no|id) chasing (?:parking|a|the|my)_fine
    (?:loyalty|sim|membership|rewards?|library)_cards? (?:customer|client|member|utility|billing)_account
    (?:booking|confirmation|reference|tracking|return|order|reservation)_codes?""",
    details=r"""user_?name (?<!to\syour\s)(?<!on\syour\s)(?<!to\smy\s)(?:(?:tele)?phone|mobile|cell) fax
    ext(?:ension)? (?:call|ring|text|reach|dial)(?:_(?:me|us))?(?:_back)?_(?:on|at)
    (?:contact|call_?back|best)_number zip post_?code address unit apartment apt suite flat room box store
    flight train route item sku part model version amount total balance price fees? owe limit reading mileage
    odometer quantity year how_(?:many|much|long) errors?
    (?:zip|postal|area|promo|promotion(?:al)?|discount|coupon|voucher)_codes?
    (?:error|fault|item|product|status)_codes? (?:qr|bar|dress|country)_codes? promo coupon voucher
    house_number cabin coach iphone ipad pixel galaxy windows office xbox playstation covid""",
    numbers="numbers?",
    possessives="my your his her their our",
    names="name e_?mail",
    trouble="forg[eo]t(?:ten)? lost reset(?:ting)? chang(?:e|ed|ing) recover retrieve update about without",
    tasks="""reset change recovery page screen field box manager link policy rules? requirements? hint
    has_been""",
    banks=r"""bank(?:ing)? credit_union building_society wells_fargo citibank capital_one barclays hsbc lloyds
    natwest monzo revolut rt[gn] sort_code overdra(?:ft|wn)
    routing(?!_(?:fault|issue|problem|error|table|rule)) che(?:que|ck)_?book""",
    payments=r"""wire_(?:transfer|it|money|funds)
    (?:set|setting)_up(?:_[a-z]+)?_(?:direct_debit|standing_order) direct_deposit which_account pay_me_back
    (?:auto_?pay|debit)_from transfer_(?:[$£€]?\d+|money|funds) bottom_of_(?:the|your)_che(?:que|ck)
    (?:refund|money|pay|paid|send|deposit)[^.?!]{0,30}_(?:in)?to_(?:my|this|that|another)_account
    where_(?:should|shall|would|do)[^.?!]{0,30}_(?:money|refund|payout)""",
    not_banks=r"""(?:my|your|their|the|a|power|food|blood)_bank(?!_(?:is|name)\b)
    bank_(?:holiday|account|detail|transfer|card|statement|info|payment|wire|fee)[a-z]* banking_days?
    paid(?:_[^\s.?!]+){0,3}?_by(?:_[a-z]+){1,2}""",
    health="""(?:health|medical|dental|vision)_?(?:care_)?(?:insur[a-z]+|plans?|cover(?:age)?|benefits|claims?)
    health_?care health_fund aetna cigna humana bupa bcbs blue_(?:cross|shield) kaiser_permanente
    medic(?:are|aid)
    co_?pay(?:ment)?s? prior_auth[a-z]* explanation_of_benefits (?:in|out_of)_network clinic pharmacy
    medical_(?:group|cent(?:er|re)|practice) dental_(?:practice|office|care) insurance_card
    insurance[^.?!]{0,30}_member_?id member_?id[^.?!]{0,30}_insurance
    cover(?:s|ed|age)?[^.?!]{0,40}_(?:surgery|mri|physio[a-z]*|medication|hospital|doctor|therapy)""",
    locks=r"""(?<!out\sthe\s)doors? gates? alarm padlock unlocks? lockers? (?:the|my|our)_(?:safe|lock)
    barrier intercom buzzer
    entry_?phone entrance garage_is codes? combination combo opens?_with (?:get|let_[a-z]+)_in(?!_touch)
    (?:punch|key|type|tap)(?:es|s)?_in press""",
    checks="""for_(?:your_)?(?:security|verification) security_(?:questions?|checks?) secret_questions?
    (?:verify|confirm|check)_(?:your_identity|it's_(?:really_)?you|who_you_are)
    verify_(?:you|(?:your|the)_account)""",
    personal="""your_(?:favou?rite|childhood|first(?!_(?:and|name))|oldest|eldest|youngest|best_friend|nickname)
    your_(?:pet|dog|cat|mother|mum|mom|father|dad|grand[a-z]+|middle_name|home_?town|honeymoon)
    your_(?:[a-z]+_)?school did_you_(?:meet|grow_up|go_to|attend|get_married) your_parents""",
    fillers="""u+[hm]+ e+r+m? a+h+ oh e+[hm]+ m+h?m+ h+m+ huh ok okay k yes yeah yep yup sure right alright
    fine well so and then it's it its is was be should that's that this the my i'm i think believe guess got
    have here there you go ahead on please thanks thank sir madam ma'am sorry no wait hang hold let me check
    see look find get grab just a one sec second moment minute take your time problem of course ready found
    mean actually try maybe great wonderful awesome good perfect now number numbers digits followed by with
    ends ending in last next rest starts begins says listening continue dtmf keypad hash pound star gosh hello
    hi""",
    copulas="is are was it's its that's be been as",
    links="""numbers? num no nr id code digits? details it that which would should will u+[hm]+ e+r+m? s of
    says ends_(?:in|with) ending(?:_(?:in|with))? (?:starts|starting|begins)_with
    (?:last|first)_(?:four|4)""",
    owners="for on of to in",
    places="at by outside behind beside next_to near under",
    questions="""what what's which who when where how (?:can|could|may|would|do)_(?:i|you) please confirm
    verify provide tell_me give_me read enter type key_in need""",
    retries=r"""again repeat spell another next rest no(?=\W*$) wrong incorrect
    not_(?:it|what|the_(?:one|right)|right|correct) (?:not|[a-z]+n't)_(?:match|work|catch|get)
    re_?(?:enter|type) confirm_it once_more""",
    units=r"""dollars? bucks usd euros? eur pounds? quid gbp cents? percent points? miles? [ckm]m kg lbs?
    [mgt]b mbps kwh btu watts? sq square feet ft sec(?:ond)?s? moment minutes? mins? hours? days? weeks?
    months? years? times digits? characters? more units? items? pieces? people guests lines? [ap]\.?m hrs
    mm wide high tall o'clock each per a_(?:day|night|week|month|year)
    (?:[a-z]+_){1,2}(?:street|st|road|rd|avenue|ave|drive|lane|court|way|place|boulevard|blvd|terrace|close)""",
    before_amounts="""pa(?:y|id|ying) charged? billed debited costs? spent owed? worth refund(?:ed)? quoted
    ordered withdr[ae]w transfer about around only over under from between than up_to""",
    before_times=r"""at by before after until till since
    (?<!punch\s)(?<!key\s)(?<!type\s)(?<!put\s)(?<!tap\s)in""",
    months="""jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sept?(?:ember)?
    oct(?:ober)? nov(?:ember)? dec(?:ember)?""",
    ordinals=r"""\d\d?(?:st|nd|rd|th) first second third (?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th
    [a-z]+teenth twentieth thirtieth""",
    demands=r"""(?:security|secret)_question what what's which where_were who_was choose pick confirm verify
    provide tell give
    say spell type enter (?:i|we)_(?:[a-z']+_){0,2}(?:have|get|need|take)
    ^\W*(?:and|lastly|finally|now|ok|okay|your) please""",
    lead_ins="""it's its it_is it_was that's that_is was_that is_that one_is try tried trying typed typing
    entered entering using use put_in i_meant? you_said i_heard how_about let's_do (?:changed|set|it)_to""",
    grammar="""no not never nope yes i i'[a-z]+ you your you'[a-z]+ we my me it it's its the a an this that
    these there what why how where which who can can't cannot could do don't does doesn't did didn't is isn't
    are was has have will won't would should and but or so because if in on at to for of with from about as
    than too very also only always already again being been be all something one please thanks? sorry none now
    still just when though anymore up out off whatever anything everything nothing probably maybe think
    thought either really keeps? kept seems? stopped needs? apparently definitely longer any by since within
    shortly must""",
    states="""wrong incorrect invalid (?:lower|upper)_?case caps case_sensitive stolen forgot(?:ten)? reset
    (?:re)?sent work(?:s|ed|ing)? fail(?:s|ed|ing)? missing expir(?:ed|ing) (?:un)?b?locked rejected refused
    denied accepted recogni[sz]ed changed updated required needed saved stored hacked messed compromised
    disabled revoked leaked getting giving showing saying coming going letting supposed asking emailed texted
    encrypted active urgent right correct valid bad good fine weak strong old new same different long short
    blank empty gone lost broken unknown set ready safe secure private help issues? problems? link done
    yesterday today before ago last usual word characters? letters? twice best""",
    refusals="""(?:don't|dont|do_not|can't|cant|cannot|never)_(?:[a-z]+_)?(?:know|remember|recall|have|had|set|find)
    forg[eo]t(?:ten)? no_(?:idea|clue) not_sure rather_not why not_(?:giving|comfortable) do_you_need""",
    conjunctions="and but if so because please thanks thank when which or can could",
)
