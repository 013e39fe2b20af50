"""The words that Willow puts around a summary, in the meeting's language. Any other language gets English."""

from typing import NamedTuple


class Wording(NamedTuple):
    decisions: str
    action_items: str
    open_questions: str
    progress: str
    carried_over: str
    chat: str
    unassigned: str
    due: str
    not_heard: str
    later: str
    unverified: str


TRANSLATIONS = {
    "en": "Decisions|Action items|Open questions|Against the brief|Still open from earlier meetings|Asked in the chat"
    "|Unassigned|due|I didn't hear that discussed.|later|Not verified",
    "de": "Entscheidungen|Aufgaben|Offene Fragen|Zum Auftrag|Noch offen aus früheren Besprechungen|Fragen im Chat"
    "|Nicht zugewiesen|fällig|Dazu habe ich nichts gehört.|später|Nicht geprüft",
    "es": "Decisiones|Tareas|Preguntas abiertas|Respecto al encargo|Pendiente de reuniones anteriores"
    "|Preguntas en el chat|Sin asignar|plazo:|No oí que se tratara.|después|Sin verificar",
    "fr": "Décisions|Actions|Questions ouvertes|Suivi de la consigne|En attente des réunions précédentes"
    "|Questions dans le chat|Non attribué|échéance :|Je n'ai rien entendu à ce sujet.|plus tard|Non vérifié",
    "it": "Decisioni|Attività|Domande aperte|Rispetto all'incarico|In sospeso dalle riunioni precedenti"
    "|Domande in chat|Non assegnato|scadenza:|Non ne ho sentito parlare.|in seguito|Non verificato",
    "nl": "Besluiten|Actiepunten|Open vragen|Over de opdracht|Nog open uit eerdere vergaderingen|Vragen in de chat"
    "|Niet toegewezen|uiterlijk|Daar heb ik niets over gehoord.|later|Niet gecontroleerd",
    "pt": "Decisões|Tarefas|Questões em aberto|Em relação ao pedido|Pendente de reuniões anteriores|Perguntas no chat"
    "|Sem responsável|prazo:|Não ouvi falar disso.|depois|Não verificado",
    "ja": "決定事項|アクションアイテム|未解決の質問|依頼事項の状況|以前の会議からの未完了項目|チャットでの質問"
    "|担当者未定|期限|この件は話題に出ませんでした。|その後|未確認",
    "zh": "决定|待办事项|未决问题|委托事项进展|以往会议的未完成事项|聊天中的提问"
    "|未分配|截止|未听到相关讨论。|之后|未经核实",
    "ar": "القرارات|المهام|أسئلة مفتوحة|بشأن التكليف|متبقٍّ من اجتماعات سابقة|أسئلة في الدردشة"
    "|غير مسند|الموعد:|لم أسمع نقاشًا حول ذلك.|لاحقًا|غير متحقق منه",
}


def wording(language: str) -> Wording:
    return Wording(*TRANSLATIONS.get(language, TRANSLATIONS["en"]).split("|"))
