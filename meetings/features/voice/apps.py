from django.apps import AppConfig
from django.db.models.signals import pre_save


class VoiceConfig(AppConfig):
    name = "meetings.features.voice"

    def ready(self) -> None:
        from agents.kinds import turn_kinds
        from agents.models import Trigger
        from meetings.core import lifecycle
        from meetings.features.spoken_questions import guessing
        from meetings.features.spoken_questions.listening import overheard
        from meetings.features.voice import controls, interrupting, playing, speech, standing_in
        from meetings.features.voice.turn import VoicedTurn
        from meetings.summary.writing import notes_written
        from willow.doctor import Check, checks

        turn_kinds.add(VoicedTurn())
        checks.add(Check("Speech", speech.check))

        overheard.connect(interrupting.on_overheard)
        guessing.confirmed.connect(playing.on_confirmed)
        pre_save.connect(controls.on_saving_trigger, Trigger)
        lifecycle.state_changed.connect(controls.on_state_changed)
        lifecycle.state_changed.connect(standing_in.on_state_changed)
        lifecycle.erased.connect(controls.on_erased)
        notes_written.connect(standing_in.on_notes_written)
