"""The words that Willow puts around the notes, in their language. Any other language gets English."""

from datetime import date
from typing import NamedTuple

from babel.dates import format_skeleton


class Wording(NamedTuple):
    decisions: str
    action_items: str
    open_questions: str
    discussion: str
    progress: str
    carried_over: str
    chat: str
    due: str
    raised: str
    edited: str
    later: str
    not_heard: str
    unreviewed: str
    left_for: str


TRANSLATIONS = {
    "en": "Decisions|Action items|Open questions|Discussion|What you asked about|Still open from earlier meetings"
    "|Asked in the chat|due|raised|edited|later|I didn't hear that discussed."
    "|Quotes, names and deadlines were checked against the transcript; the meaning was not reviewed."
    "|For {} to answer",
    "de": "Entscheidungen|Aufgaben|Offene Fragen|Diskussion|Zum Auftrag|Noch offen aus früheren Besprechungen"
    "|Fragen im Chat|fällig|vom|bearbeitet|später|Dazu habe ich nichts gehört."
    "|Zitate, Namen und Fristen wurden mit dem Transkript abgeglichen; der Sinn wurde nicht geprüft."
    "|Von {} zu beantworten",
    "es": "Decisiones|Tareas|Preguntas abiertas|Conversación|Respecto al encargo|Pendiente de reuniones anteriores"
    "|Preguntas en el chat|plazo:|del|editado|después|No oí que se tratara."
    "|Las citas, los nombres y los plazos se cotejaron con la transcripción; el sentido no se revisó."
    "|Para que responda {}",
    "fr": "Décisions|Actions|Questions ouvertes|Discussion|Suivi de la consigne|En attente des réunions précédentes"
    "|Questions dans le chat|échéance :|du|modifié|plus tard|Je n'ai rien entendu à ce sujet."
    "|Les citations, noms et échéances ont été vérifiés dans la transcription ; le sens n'a pas été relu."
    "|Réponse attendue de {}",
    "it": "Decisioni|Attività|Domande aperte|Discussione|Rispetto all'incarico|In sospeso dalle riunioni precedenti"
    "|Domande in chat|scadenza:|da|modificato|in seguito|Non ne ho sentito parlare."
    "|Citazioni, nomi e scadenze sono stati confrontati con la trascrizione; il senso non è stato rivisto."
    "|In attesa di risposta da {}",
    "nl": "Besluiten|Actiepunten|Open vragen|Bespreking|Over de opdracht|Nog open uit eerdere vergaderingen"
    "|Vragen in de chat|uiterlijk|van|bewerkt|later|Daar heb ik niets over gehoord."
    "|Citaten, namen en termijnen zijn met het transcript vergeleken; de betekenis is niet nagekeken."
    "|Te beantwoorden door {}",
    "pt": "Decisões|Tarefas|Questões em aberto|Discussão|Em relação ao pedido|Pendente de reuniões anteriores"
    "|Perguntas no chat|prazo:|de|editado|depois|Não ouvi falar disso."
    "|Citações, nomes e prazos foram conferidos com a transcrição; o sentido não foi revisto."
    "|Para {} responder",
    "ja": "決定事項|アクションアイテム|未解決の質問|議論|依頼事項の状況|以前の会議からの未完了項目|チャットでの質問"
    "|期限|提起日|編集済み|その後|この件は話題に出ませんでした。"
    "|引用、名前、期限は文字起こしと照合済みですが、意味の確認は行っていません。"
    "|{}さんの回答待ち",
    "zh": "决定|待办事项|未决问题|讨论|委托事项进展|以往会议的未完成事项|聊天中的提问"
    "|截止|提出于|已编辑|之后|未听到相关讨论。|引文、姓名和期限已与转录核对；含义未经审核。"
    "|待{}答复",
    "ar": "القرارات|المهام|أسئلة مفتوحة|النقاش|بشأن التكليف|متبقٍّ من اجتماعات سابقة|أسئلة في الدردشة"
    "|الموعد:|منذ|معدَّل|لاحقًا|لم أسمع نقاشًا حول ذلك."
    "|طوبقت الاقتباسات والأسماء والمواعيد مع النص؛ ولم يُراجع المعنى."
    "|بانتظار رد {}",
}


def wording(language: str) -> Wording:
    return Wording(*TRANSLATIONS.get(language, TRANSLATIONS["en"]).split("|"))


def day_in_words(day: date, language: str) -> str:
    if language == "en" or language not in TRANSLATIONS:
        return f"{day:%A} {day.day} {day:%B}"
    return format_skeleton("MMMMEd", day, locale=language)
