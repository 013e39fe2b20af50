"""How people tell a note-taker to stop. Each pattern is for a whole clause, in lower case and without apostrophes.

After the English come the commonest phrases of German, Spanish, French, Italian, Dutch, Portuguese, Japanese, Chinese
and Arabic.
"""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


WOULD_YOU = _any(r"\b(?:please|pls|(?:can|could|would|will) you)\b")
COURTESY = _any(
    r"\b(?:please|pls|plz|kindly|(?:right |for )?now|immediately|asap|at once|right away|guys"
    r"|thanks|thank you|thx|ok|okay|hey|hi|hello|sorry|just"
    r"|actually|(?:can|could|would|will) you(?: mind| possibly| be so kind as to)?|do you mind|if you dont mind"
    r"|(?:i|we)(?:d| would)? (?:need|want|like|ask|prefer) you to|(?:im|i am) going to (?:have to )?ask you to"
    r"|you (?:can|may|should|must|need to|have to)|(?:its )?time (?:for you )?to"
    r"|(?<!how )(?:can|could) we|lets|^(?:and|but"
    r"|so))\b",
    r"\b(?:bitte|danke|jetzt|sofort|kannst du|könnten sie|por favor|gracias|ahora|puedes|sil (?:te|vous) pla[iî]t|stp"
    r"|svp|merci(?: de)?"
    r"|maintenant|peux tu|pouvez vous|per favore|grazie|subito|puoi|alsjeblieft|alstublieft|aub|graag|nu"
    r"|kun je|obrigad[oa]|agora|pode)\b",
    r"すみません\w?|お願いします|(?:て|で)?(?:ください|下さい|もらえますか|いただけますか)|请你?|請|麻烦你?|谢谢"
    r"|一下|吧|من فضلك|لو سمحت|رجاء\w?",
)
# These open a reason, with or without a comma before them.
REASON = (
    r"(?:because|cause|since|as (?:this|we|i|it)|so (?:that|we)|until|this is|it['’]?s (?!time)|it is"
    r"|and(?! a half (?:h|min))"
    r"|(?<! a )(?<!little )(?<!short )while"
    r"|we['’]?re|we (?:are|need|have)|i (?:don['’]?t|do not|never|didn['’]?t)|weil|porque|parce|perché|omdat)"
)
OR = _any(r"or\b")
# These end a pause at a time or an event, and not after a length.
TILL = r"(?:until+|till?|bis|hasta|jusqu\w+|fino a\w*|finché|tot(?:dat)?|até|حتى)"
UNTIL = _any(rf"\b(?:{TILL}|(?:back|resume|again|continue) (?:at|when|once)|(?:say|tell you|let you know) when)\b")
REST = r"the (?:rest|remainder)"
STRETCH = r"(?:(?:this|(?:the )?next) (?:part|bit|item|topic|section)|for lunch|indefinitely)"
WHILE = _any(rf"\b(?:(?<! a )(?<!little )(?<!short )while|whilst|during|as long as|{REST}|{STRETCH})\b")

CALL = r"(?:the |this |our |that )?(?:(?:teams |zoom )?(?:call|meeting)|chat|room|conversation|session|zoom|discussion)"
RECORDING = (
    r"(?:the |this |your |all |any )?(?:record(?:ings?)?|transcri(?:be|bing|ptions?|pt)|listen(?:ing)?(?: in)?"
    r"|tak(?:e|ing) (?:any )?notes|note ?taking)"
    rf"(?: (?:of |to |in |on )?(?:me|us|this|it|my voice|here|anymore|any more|{CALL}))*"
)
HALT = rf"(?:stop(?:ping)?|end|quit|cease|halt|disable|cancel|(?:turn|switch|shut)(?:ing)? off|dont|do not) {RECORDING}"
GO = (
    r"(?:leave|leaving|exit|quit|disconnect|go away|get out|drop (?:off|out)|hang up|log off"
    rf"|remove yourself)(?: us)?(?: (?:of |from )?{CALL})?"
)
UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)"
# One number, or a range.
HOW_MANY = r"(?:(?:\d+ (?:to |or )?)?\d[\d.]* ?(?:more )?|(?:[a-z]+ ){1,3}|a quarter of an |\w+ and a half )"
A_WHILE = (
    rf"(?:for )?(?:the next |about |another |like )?(?:{HOW_MANY}{UNIT}(?: ?\d+(?: ?{UNIT})?| or (?:so|two))?"
    r"|\d+|an? (?:little |short )?(?:bit|moment|while)"
    r"|(?:this|the next) (?:part|bit|item)|briefly|temporarily)"
)
MINUTES = r"mins?|minut\w*|分\w?|دق\w+"
HOURS = r"stunden?|horas?|heures?|or[ae]|uur|時間|小时|ساع\w+"
# In any length that was stated, whether or not its number can be read.
LONG_UNIT = _any(rf"(?<![a-z])(?:{MINUTES}|{HOURS}|hrs|hours?|all day)(?![a-z])")
FOR = r"(?:für|por|durante|pendant|pour|per|voor|لمدة)"
FIGURE = r"(?:\d+|[一二两三四五六七八九十半几]+)个?"
FOREIGN_WHILE = (
    rf"(?:(?: {FOR})? ?{FIGURE} ?(?:min\w*|{MINUTES}|{HOURS})| {FOR} \w+ (?:{HOURS})|(?: {FOR})? \w+ (?:{MINUTES})"
    r"| لمدة (?:دق|ساع)\w+)"
)
FOREIGN_HALT = (
    r"(?:die )?(?:aufnahme|aufzeichnung|transkription) (?:stoppen|beenden|abbrechen|aus)"
    r"|(?:stopp?e?|beende|beenden sie|stoppen sie) (?:die )?(?:aufnahme|aufzeichnung)|nicht (?:mehr )?(?:aufnehmen"
    r"|aufzeichnen)"
    r"|hör auf (?:aufzunehmen|aufzuzeichnen)"
    r"|(?:deja|dejar?|deje|para|parar?|pare) de (?:grabar|gravar)|no (?:me )?grab(?:es|ar|e)"
    r"|(?:det[eé]n(?:er|ga)?|para|parar|pare) (?:la grabaci[oó]n|a grava[cç][aã]o)|n[aã]o (?:me )?grav(?:e|ar)"
    r"|(?:d?arr[eê]te[rz]?|stoppe[rz]?|coupe[rz]?) (?:lenregistrement|denregistrer)|(?:ne pas enregistrer"
    r"|nenregistrez? pas)"
    r"|(?:ferma|fermare|interrompi|interrompere) la registrazione|smetti(?:la)? di registrare|non registrare"
    r"|stop (?:de opname|met opnemen)|(?:de )?opname stoppen|niet opnemen"
    r"|(?:録音|録画|記録|文字起こし)を?(?:止め|停止し?|やめ|中止し?|しない)[てで]?|(?:停止|不要|别|別|关闭"
    r"|结束)(?:录音|录制|记录|錄音|錄影|录了?)"
    r"|(?:[أا]وقف|[إا]يقاف|توقف عن) التسجيل|لا تسجل"
)

LEAVE = _any(
    rf"{GO}(?: alone| here| of here| for \w+ reasons)?|go|get lost|step out|turn (?:yourself )?off",
    HALT,
    r"stop(?:ping)? (?:the |this )?(?:recording|transcribing|(?:ai )?notes|bot)\b.*",
    rf"(?:turn|switch|shut) {RECORDING} off|no (?:more )?recording(?: allowed)?",
    FOREIGN_HALT,
    r"(?:verlass(?:e|en sie)? (?:das meeting|den call|die besprechung|den raum)|(?:das )?(?:meeting )?verlassen"
    r"|geh(?: raus)?|raus)"
    r"|(?:sa[li](?= )|salir|salga|saia|sair|vete|v[aá] embora)"
    r"(?: (?:de la|da) (?:reuni[oó]n|llamada|reuni[aã]o|chamada))?"
    r"|(?:quitte[rz]?|pars|partez|sors|sortez|va ten)(?: (?:de )?(?:la r[eé]union|lappel))?"
    r"|(?:esci|uscire|vattene)(?: dalla (?:riunione|chiamata))?|lascia la (?:riunione|chiamata)"
    r"|verlaat de (?:vergadering|meeting|call)|(?:de )?vergadering verlaten|ga weg|vertrek"
    r"|(?:会議から)?(?:退出|退室)(?:して?)?|出て(?:行って?)?|(?:离开|退出|離開)(?:会议|會議)?|(?:غادر"
    r"|اخرج)(?: (?:من )?(?:الاجتماع|المكالمة))?",
)
STOP_FOR_A_WHILE = _any(rf"(?:{HALT}|stop) {A_WHILE}", rf"(?:{FOREIGN_HALT}){FOREIGN_WHILE}")
OPEN_END = _any(rf" (?:{TILL}|whilst|during|(?:for )?as long as|for {REST}) .*")
HOW_LONG = rf"(?: {A_WHILE}| (?:for )?{STRETCH})?{OPEN_END.pattern}?"
PAUSE = _any(
    rf"(?:paus(?:e|ing)|take a break)(?: {RECORDING}| {CALL}| it| yourself)?{HOW_LONG}",
    rf"(?:go|going) off the record{HOW_LONG}",
    rf"(?:{FIGURE}(?:分間?|時間))?"
    r"(?:(?:die )?(?:aufnahme )?pausier\w*(?: die aufnahme)?|(?:mach|fais|faites) (?:eine |une )?pause"
    r"|pause"
    r"|(?:haz una |metti in |fa[cç]a uma )?pausar?(?: la grabaci[oó]n| a grava[cç][aã]o| la registrazione)?"
    r"|mets en pause|pauze(?:er)?(?: de opname)?|(?:録音を)?一時停止(?:して?)?|(?:暂停|暫停)(?:录音|录制)?|(?:توقف"
    r"|[إا]يقاف) مؤقت\w?)"
    rf"(?:{FOREIGN_WHILE}| {TILL} .*)?",
)
OPT_OUT = _any(
    r"(?:(?:i|we)(?: want to| wanna| wish to|d like to| would like to| am|m| are|re)? )?opt(?:ing)? ?(?:me |us )?out"
    rf"(?: (?:of |from )(?:{CALL}|{RECORDING}|this|being recorded))?"
)

BEING_RECORDED = (
    rf"(?:(?:to |with |about |of |for )?(?:(?:this |it |me |us |my voice |{CALL} )?(?:to )?(?:be |being "
    r"|get )?(?:recorded|transcribed|taped)"
    rf"|(?:you |an? (?:ai|bot) )?(?:to )?{RECORDING}|(?:you|an? (?:ai|bot)|ai|bots)(?: being)? (?:here|in {CALL}"
    rf"|on {CALL})))"
)
WHO = r"(?:(?:i|we|(?:my|our|the) \w+) )?"
OBJECTION = _any(
    rf"{WHO}(?:(?:do|did|does|have|has) ?no?t|never) (?:consent(?:ed)?|given? (?:you )?(?:my |our )?(?:consent"
    r"|permission))"
    rf"(?: {BEING_RECORDED}.*| to (?:this|that|it|any of this))?",
    rf"{WHO}(?:really )?(?:(?:do|did|does) ?no?t|never) (?:want|wish|like|agreed?|allow"
    rf"|authori[sz]e) {BEING_RECORDED}(?: (?!to\b).*)?",
    r"(?:(?:i|we)(?:m| am|re| are| feel| dont feel)? )?(?:not |un)(?:really )?(?:comfortable |happy "
    rf"|fine )?{BEING_RECORDED}.*",
    # "OK" is gone by now, as a courtesy.
    r"(?:i|we)(?:m| am|re| are) (?:not (?:really )?(?:comfortable )?|uncomfortable )with this",
    rf"(?:i|we) (?:dont feel comfortable|object|refuse|decline) {BEING_RECORDED}.*|(?:i|we) (?:object"
    r"|withdraw (?:my |our )?consent)",
    r"(?:i|we)(?:d| would)? (?:rather|prefer) (?:not|you (?:didnt|did not|not|dont)|this (?:wasnt|isnt"
    rf"|not)) {BEING_RECORDED}.*",
    r"you(?:re| are)? (?:not (?:allowed|welcome|invited|supposed)|(?:shouldnt|should not|cant|cannot))"
    rf"(?:(?: to)? (?:be )?(?:here|in {CALL}|{RECORDING}))?|not (?:be here|record\w*)|you (?:dont|do not) have (?:my"
    r"|our) (?:consent|permission).*",
    rf"(?:this|it|{CALL})(?: is|s) (?:confidential|private|privileged|off the record)|off the record|stop(?: it"
    r"| that)?",
    rf"(?:this|{CALL}|recording) (?:(?:should|must|can|may) ?no?t be recorded|is ?no?t (?:allowed|permitted))",
    rf"(?:delete|erase|wipe|remove) (?:everything|it all|{RECORDING}|my data|what (?:i|we) said)|no (?:bots|ai"
    r"|note ?takers)(?: allowed| here)?",
    r"ich (?:möchte|will) nicht (?:aufgenommen|aufgezeichnet) werden|ich bin (?:mit der auf\w+ "
    r"|damit )?nicht einverstanden"
    r"|ich (?:stimme der auf\w+ nicht zu|widerspreche der auf\w+)"
    r"|no (?:quiero (?:que me graben|que me grabes|ser grabad[oa])|(?:doy mi consentimiento|consiento|autorizo)\b.*)"
    r"|je (?:ne (?:veux|souhaite) pas [eê]tre enregistr\w+|ne consens pas.*|refuse (?:lenregistrement"
    r"|d[eê]tre enregistr\w+))"
    r"|non (?:voglio essere registrat[oa]|acconsento.*|do il (?:mio )?consenso.*)"
    r"|ik (?:wil niet (?:worden opgenomen|opgenomen worden)|geef geen toestemming.*)"
    r"|(?:eu )?n[aã]o (?:quero ser gravad[oa]|autorizo.*|concordo com a grava\w+)"
    r"|.{0,4}(?:録音|録画)(?:されたくない|されたくありません|には?同意しません)\w{0,3}|我?(?:不同意|不想|不希望"
    r"|拒绝)被?(?:录音|录制|錄音)"
    r"|لا [أا](?:وافق على|ريد) (?:التسجيل|تسجيلي|[أا]ن يتم تسجيلي)",
)
ABOUT_RECORDING = _any(r"record|transcri|consent|grab|grav|enregistr|aufn|aufz|registra|opn")
# In any other words. A recording that someone cannot find is another matter.
AGAINST_RECORDING = _any(
    r"(?!.*\b(?:miss|find|see|watch|get|got|send|sent|share|link|note|stop recording)\b)"
    r"(?:.*\b(?:not?|never|nobody|(?:do|does|did|should|is)nt|stopped)\b.*\brecord(?:ed|ings?)\b.*"
    r"|.*\brecordings? (?:(?:is|are) (?:not (?:allowed|permitted|ok)|against|forbidden)|stopped|(?:needs )?to stop).*"
    r"|.*\b(?:if|rather) you (?:didnt record|left)\b.*|.*\b(?:dont|doesnt|not) allow (?:ai|bots|note ?takers).*"
    r"|.*\bnicht\b.*\baufgezeichnet.*|no quiero que se grabe.*)"
)
HOW_TO_STOP = _any(
    r"(?:how (?:do|can|would) (?:i|we)|how to|(?:can|could|may) i|is (?:it possible|there a way) to"
    r"|what (?:happens )?if (?:i|we))"
    rf" (?:opt ?out(?: of (?:this|{RECORDING}|being recorded))?|stop (?:you(?: recording)?|{RECORDING})|(?:make"
    r"|get) you (?:to )?(?:leave|stop))",
    r"what (?:does|is|would) opt(?:ing)? ?out(?: do| mean)?|how does opt(?:ing)? ?out work",
)
