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


TRANSLATIONS = {
    "en": "Decisions|Action items|Open questions|Against the brief|Still open from earlier meetings|Asked in the chat"
    "|Unassigned|due|I didn't hear that discussed.",
    "de": "Entscheidungen|Aufgaben|Offene Fragen|Zum Auftrag|Noch offen aus früheren Besprechungen|Fragen im Chat"
    "|Nicht zugewiesen|fällig|Dazu habe ich nichts gehört.",
    "es": "Decisiones|Tareas|Preguntas abiertas|Respecto al encargo|Pendiente de reuniones anteriores"
    "|Preguntas en el chat|Sin asignar|plazo:|No oí que se tratara.",
    "fr": "Décisions|Actions|Questions ouvertes|Suivi de la consigne|En attente des réunions précédentes"
    "|Questions dans le chat|Non attribué|échéance :|Je n'ai rien entendu à ce sujet.",
    "it": "Decisioni|Attività|Domande aperte|Rispetto all'incarico|In sospeso dalle riunioni precedenti"
    "|Domande in chat|Non assegnato|scadenza:|Non ne ho sentito parlare.",
    "nl": "Besluiten|Actiepunten|Open vragen|Over de opdracht|Nog open uit eerdere vergaderingen|Vragen in de chat"
    "|Niet toegewezen|uiterlijk|Daar heb ik niets over gehoord.",
    "pt": "Decisões|Tarefas|Questões em aberto|Em relação ao pedido|Pendente de reuniões anteriores|Perguntas no chat"
    "|Sem responsável|prazo:|Não ouvi falar disso.",
    "ja": "決定事項|アクションアイテム|未解決の質問|依頼事項の状況|以前の会議からの未完了項目|チャットでの質問"
    "|担当者未定|期限|この件は話題に出ませんでした。",
    "zh": "决定|待办事项|未决问题|委托事项进展|以往会议的未完成事项|聊天中的提问|未分配|截止|未听到相关讨论。",
}


def wording(language: str) -> Wording:
    return Wording(*TRANSLATIONS.get(language, TRANSLATIONS["en"]).split("|"))
