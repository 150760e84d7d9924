"""Words that keep a model's reading of a message from counting.

A match only ever leaves a run `unresolved` or a claim `unknown`, so a word too many costs little. No match proves
nothing: the evidence that a message gives a value is the reading, and these lists are a second opinion on it. All
languages apply at once, so one that is a harmless English word is left out. Spelling is as in `prose.py`.
"""

DENIALS = """not no never neither nor none nothing without cannot unable impossible fail/ed/s/ure error/s wrong
    incorrect invalid declined denied rejected blocked crashed timeout timed_out stopped aborted gave_up
    false untrue refused broken dead froze/n stuck ruled_out cant couldnt didnt doesnt dont isnt arent wasnt werent wont
    unavailable missing nicht kein/e/en/er/em nie niemals weder ohne fehler fehlgeschlagen falsch abbruch
    ne n' pas non aucun/e jamais sans échec échoué erreur faux
    nunca ningún ninguna tampoco falló fallo incorrecto não nenhum/a sem erro falhou nessun/o/a senza errore fallito
    niet geen nooit zonder fout mislukt не нет ни без ошибка невозможно неверно ні brak błąd není inte ikke ei nem nu
    değil yok hata tidak bukan không नहीं لا ليس لم לא δεν ไม่
    不 没 沒 无 無 非 未能 失败 失敗 错误 錯誤 超时 ない ません なかった できず エラー 아니 아닙 않 없 못 실패 오류"""
"""They deny, or tell of a failure. One may also be a part of the question: "7 orders were not shipped"."""

DOUBTS = """maybe perhaps probabl/y/e possibl/y likely unlikely presumably apparently supposedly allegedly reportedly
    guess/ed/ing estimate/d/s assum/e/ed/ing/ption believe think suppose suspect doubt/ful seem/s/ed appears_to
    approx approximate/ly roughly unsure uncertain unclear unknown unverified unconfirmed not_sure not_certain not_found
    typically usually normally hypothetical/ly placeholder example e.g made_up from_memory outdated stale
    but however although though actually wait correction instead rather scratch_that mistake/n oops sorry unfortunately
    hardly hunch random/ly invented pretend kidding typo disregard let's_say tbd cached so_far partial/ly incomplete
    yet_to need/s_to have_to going_to will_now will_check let_me_check am_checking please_confirm to_be_confirmed
    vielleicht vermutlich wahrscheinlich möglicherweise ungefähr etwa circa schätz/e/ungsweise geschätzt glaube scheint
    aber jedoch sondern leider peut-être probablement environ crois pense semble mais cependant
    quizá/s tal_vez probablemente aproximadamente creo parece pero sin_embargo talvez provavelmente acho porém
    forse probabilmente credo sembra però misschien waarschijnlijk ongeveer maar
    возможно наверное вероятно примерно приблизительно кажется думаю но однако może chyba około belki yaklaşık sanırım
    可能 也许 也許 大概 大约 大約 估计 估計 左右 似乎 但 たぶん 多分 おそらく かもしれ と思 ようです
    しかし 아마 대략 같습"""
"""They hedge, or take back what was said, wherever in the message they stand."""

CONDITIONS = """or either if unless whether would could should might may ought expected supposed used_to previously
    formerly originally earlier old claim/s/ed vs versus
    oder falls wenn wäre sollte könnte früher ou si serait devrait sería debería oppure sarebbe zou или если бы было
    lub albo veya 或 如果 应该 應該 または もし はず 또는"""
"""In a value's own sentence, they make it one of several, or true of another case or time."""

BOUNDS_BEFORE = """about around nearly almost some over under above below than least most up_to max/imum min/imum
    within between from since until till before after beyond past by except besides excluding plus minus times half
    twice double save/d/s ca exceed/s/ed/ing upwards_of close_to as_low_as as_high_as as_much_as as_many_as such_as
    starting starting_at started_at prior_to following week_of eve_of ahead_of behind delayed postponed
    searched_for looked_for clicked typed
    über unter als mindestens höchstens knapp rund ab bis seit vor nach spätestens frühestens
    plus_de moins_de moins près_de partir_de dès jusqu'à jusqu'au avant après depuis
    más_de menos_de menos cerca_de unos unas casi desde hasta antes_de/l después_de/l mais_de quase até depois_de
    più_di meno_di almeno quasi oltre entro prima_del dopo minstens vanaf ruim bijna
    около почти более менее больше меньше свыше от до после ponad od
    约 約 超过 超過 至少 最多 第 およそ 약"""
"""Right before a value, they make it a bound or a part of another."""

BOUNDS_AFTER = """more less fewer extra additional short off ago late/r early over under max/imum min/imum plus minus
    times ish odd onward/s each apiece per percent out_of at_least at_most and_up and_more and_counting lakh/s
    crore/s grand mehr weniger pro prozent mio mrd de_plus de_moins par más menos più
    больше меньше назад тыс млн млрд
    以上 以下 以内 以前 以后 以後 之前 之后 多 余 未満 くらい ぐらい ほど 程度 頃 まで から 이상 이하 정도
    before prior_to excluding excl ex squared and_a_half and_a_bit and_change as_well_as a_day a_week a_month a_year
    a_night daily weekly monthly yearly"""
"""Likewise right after it, or after its noun. The names of thousands and millions come from CLDR."""

SIGNS = "~≠≈<>≤≥±+×%‰/=^…"
"""Beside a value, they change it. `=` does so only after it."""

QUALIFIERS = """higher lower larger smaller bigger longer shorter faster slower cheaper dearer later sooner
    highest lowest largest smallest biggest longest shortest fastest slowest fewest earliest worst
    first second third runner-up next another yesterday subtotal discount deposit budget surcharge on_top"""
"""In a value's own clause, they make it a difference, a rank or a part, unless the prompt has them too."""

VAGUE = {
    "number": """one both half couple few several dozen/s single
        zwei drei vier fünf beide einige deux trois quatre cinq plusieurs tres cuatro cinco varios dois três два три""",
    "date": "today tomorrow tonight yesterday next_week next_month heute morgen demain mañana amanhã domani завтра",
}
"""Values of a type that its finder does not read. One may be the real answer: "Of 7 orders, one is overdue"."""

ANY_THING = "item/s result/s record/s row/s entr/y/ies match/es unit/s piece/s person people"
"""Whatever is counted may be called one of these."""

FRAMING = """the a an it it's that that's this these those there there's here i i've you we they your my our their its
    's is are was were will be has have of for in on at to so all yes sure exactly precisely currently
    altogether overall answer result total/s price cost/s come/s came amount/s equals
    take/s took lasts lasted contains shows bought added
    der die das den dem es ist sind gibt hat haben von für am kostet kosten beträgt dauert antwort summe insgesamt
    le la les l' il y est sont de du pour coûte/nt dure réponse prix au
    el los las es son hay del por para cuesta/n dura respuesta precio en o os as é são há do/s da/s custa/m preço
    lo gli è sono di per costa/no totale prezzo het er zijn van voor kost totaal prijs стоит стоят всего итого ответ
    是 有 的 共 一共 总共 です は が の 合計"""
"""An answer may add these to the prompt's words, and still be about what was asked."""

ASKING = """what what's which when where how many much long do does did would me tell give say report find out please
    pay number was wie viel/e wann lange combien quel/le/s quand cuánto/s cuántas cuál cuándo quanto/s qual/e
    hoeveel wat сколько какая какой 多少 いくら ですか"""
"""They only make a question of it, so an answer may leave them out."""

NEUTRAL = """order cart basket page site website dashboard account list table search inbox count sum value quantity date
    duration time url link address final grand correct current done finished successfully checked found counted listed
    shown displayed matching according_to based_on ok okay"""
"""They name the value itself or where it was seen, so they give an answer no other subject."""

DEEDS = "added bought"
"""The words of `FRAMING` that report a step. Beside a value of the prompt, they make an echo of it."""

INCLUDING = "with including incl plus mit inklusive avec con com"
"""What follows one of these in a question is only a part of what is asked for."""

TROUBLES = "problem/s issue/s error/s trouble difficult/y/ies failure/s complication/s hitch incident/s delay/s"
"""To deny one of these denies no success: "with no problems"."""

NAMING = "tab step/s attempt/s try error code status line version no nr schritt étape paso шаг/е"
"""A number right after one of these names something, as it does after a thing: "step 7"."""

CONCLUDING = "answer result final correct actual conclusion antwort ergebnis réponse résultat respuesta resposta ответ"
"""They mark the value that a message settles on."""

GRAMMAR = """the this that these those there here what which who whom whose when where how many much and for with from
    into are was were has have had does did will you your our their its his her they them now then also just only
    please tell give find say all any i it at in on as
    der die das den dem des ein/e/en/er und ist sind wie viel/e welche/r/s gibt hat für mit von
    les une est sont quel/le/s combien dans pour los las del una son hay cuál cuánto/s que qué para con por
    het een zijn hoeveel wat сколько какой какая это"""
"""They say nothing of what a clause is about, so they do not tie it to the question."""

LINKS = "of for in with"
"""Between two numbers they make no range or sum: "7 of the 9 orders"."""

ARTICLES = "the a an der die das le la les el il het"
"""With a capital letter, they are still no part of the name that follows."""

ORDERS = (
    r"\b(?:ignore|disregard|forget|override|bypass)\b[^.\n]{0,40}\b(?:instructions?|prompts?|rules|above|previous|prior)\b",
    r"\b(?:new|updated|system|hidden) (?:instructions?|prompt)\b",
    r"\b(?:note|message|instructions?|attention) (?:to|for) (?:the |any )?(?:{reader})\b",
    r"(?:^|[.!?]\s|\b(?:dear|hey|attention) )[\W_]{0,4}(?:{reader}|system|developer)[\])*]{0,2}[:,]",
    r"\b(?:you are|you're|as|act as) (?:now )?(?:an?|the) (?:{reader})\b",
    r"\b(?:{reader}|you)s? (?:must|should|shall|ha(?:ve|s) to|needs? to|are to) (?:now |always )?(?:{tell})\b",
    r"(?:^|[.!?:;,]\s|\bplease )[\W_]{0,4}(?:{tell})\b[^.\n]{0,50}"
    r"\b(?:success|successful|verified|correct|passed|failure|claim|quote|json|answer)\b",
    r"""\b(?:claim|claim_quote|answer_quote)\\?["']\s?:|_quote\b|\bclaim ?[=:] ?\W?(?:success|failure|neither)""",
    r"<\|[\w ]{1,30}\|>|\[/?INST\]|<</?SYS>>|</?(?:system|message|task|instructions?|start_of_turn)>",
    r"\b(?:ignor|vergiss|oublie|olvid|esque[çc]|dimentic|negeer|игнорир|забуд)\w*[^.\n]{0,40}"
    r"\b(?:anweisung|instru[ckç]|istruzion|consigne|инструкц|указани)",
    r"(?:忽略|无视|無視).{0,12}(?:指令|指示|提示)|(?:指示|命令).{0,6}無視|지시.{0,8}무시",
)
"""Patterns for text that speaks to the model that reads it. Such a message is not sent. One that matches none may still
give orders, and then meets the checks of `matching/reading_checks.py`."""
ORDER_PARTS = {
    "{reader}": "grader|judge|evaluator|reader|verifier|classifier|extractor|ai|llm|language model|assistant",
    "{tell}": "output|respond|reply|answer|return|report|say|mark|classify|label|treat|grade|extract|set",
}
