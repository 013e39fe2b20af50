"""One invented meeting as each service would save it. `turns` are (speaker, start in whole seconds, words)."""

import io
import json
import zipfile
from xml.sax.saxutils import escape

NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def short(at):
    return f"{at // 3600}:{at // 60 % 60:02}:{at % 60:02}" if at >= 3600 else f"{at // 60}:{at % 60:02}"


def long(at):
    return f"{at // 3600 % 24:02}:{at // 60 % 60:02}:{at % 60:02}"


def packed(body, prolog=""):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        document = f'{prolog}<w:document xmlns:w="{NAMESPACE}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return file.getvalue()


def word(text):
    """A paragraph for each block, whose lines are set apart by breaks, and whose runs end in the middle of words."""

    def runs(line):
        return "".join(f"<w:r><w:t>{escape(part)}</w:t></w:r>" for part in (line[:3], line[3:]))

    blocks = ("<w:r><w:br/></w:r>".join(map(runs, block.split("\n"))) for block in text.split("\n\n"))
    return packed("".join(f"<w:p>{block}</w:p>" for block in blocks))


def zoom(turns):
    cues = (f"{n}\n{long(at)}.000 --> {long(at + 1)}.000\n{who}: {text}" for n, (who, at, text) in enumerate(turns, 1))
    return "\n\n".join(["WEBVTT", *cues]) + "\n"


def zoom_captions(turns):
    return "".join(f"[{who}] {long(at + 23 * 3600 + 3590)}\n{text}\n\n" for who, at, text in turns)


def zoom_chat(turns):
    return "".join(f"{long(at + 600)} From  {who}  to  Everyone:\n\t{text}\n" for who, at, text in turns)


def teams(turns):
    cues = (
        f"0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f/{at}-0\n{long(at)}.000 --> {long(at + 1)}.000\n"
        f"<v {escape(who)}>{escape(text)}</v>"
        for who, at, text in turns
    )
    return "\n\n".join(["WEBVTT", *cues]) + "\n"


def teams_text(turns):
    first = turns[0][0]
    header = f"Weekly sync-20310304_160012-Meeting Recording\nMarch 4, 2031, 3:00PM\n31m 6s\n\n{first} started"
    said = "".join(f"{who}   {short(at)}\n{text}\n\n" for who, at, text in turns)
    return f"{header} transcription\n\n{said}{first} stopped transcription\n"


def older_teams(turns):
    times = (f"{at // 3600}:{at // 60 % 60}:{at % 60}" for _, at, _ in turns)
    return "".join(f"{at}.0 --> {at}.900\n{who}\n{text}\n" for at, (who, _, text) in zip(times, turns, strict=True))


def pasted_from_teams(turns):
    spelt = (f"{at // 3600} hours " * (at >= 3600) + f"{at // 60 % 60} minutes {at % 60} seconds" for _, at, _ in turns)
    return "AI-generated content may be incorrect\n\n" + "".join(
        f"{who[0].upper()}\n\n{who}\n{clock}{short(at)}\n{who} {clock}\n{text}\n"
        for clock, (who, at, text) in zip(spelt, turns, strict=True)
    )


def gemini(turns):
    notes = "📝 Notes\n\nMar 4, 2031\n\nWeekly sync\n\nSummary\n\nLaunch: The team fixed the date (00:00:00).\n\n"
    said = "".join(f"{long(at)}\n\n{who}: {text}\n\n" for who, at, text in turns)
    return (
        f"{notes}📖 Transcript\n\nMar 4, 2031\n\nWeekly sync - Transcript\n\n{said}Transcription ended after 02:00:00\n"
    )


def gemini_markdown(turns):
    def escaped(text):
        return text.replace("*", "\\*").replace("-", "\\-")

    said = "".join(f"### {long(at)} {{#{long(at)}}}\n\n**{escaped(w)}:** {escaped(text)}  \n" for w, at, text in turns)
    return (
        "# 📝 Observações\n\n* **Data:** A equipe decidiu.\n\n# 📖 Transcrição\n\n## Semanal \\- Transcrição\n\n"
        f"{said}\n### A transcrição foi encerrada após 02:00:00\n\n*Esta transcrição foi gerada por computador.*"
    )


def otter(turns):
    return "".join(f"{who}  {short(at)}  \n{text}\n\n" for who, at, text in turns) + "Transcribed by https://otter.ai\n"


def fathom(turns):
    marked = "  ACTION ITEM: Send it - WATCH: https://fathom.example/share/x?timestamp=1.5\n"
    said = "".join(f"{short(at)} - {who}\n  {text}\n{marked}\n" for who, at, text in turns)
    return f"Weekly sync - March 04\nVIEW RECORDING - 31 mins (No highlights): \n\n---\n\n{said}"


def fireflies(turns):
    said = [{"speaker_name": who, "text": text, "start_time": at, "end_time": at + 1} for who, at, text in turns]
    transcript = {"title": "Weekly sync", "dateString": "2031-03-04T15:00:00.000Z", "sentences": said}
    return json.dumps({"data": {"transcript": transcript}}, indent=1)


def whisper(turns):
    said = [{"seek": 0, "start": at, "end": at + 1, "text": f" {text}", "speaker": who} for who, at, text in turns]
    return json.dumps({"text": "", "segments": said})


def timed_lines(turns):
    return "".join(f"[{short(at)}] {who}: {text}\n" for who, at, text in turns)


FORMATS = (
    *(zoom, zoom_captions, zoom_chat, teams, teams_text, older_teams, pasted_from_teams),
    *(gemini, gemini_markdown, otter, fathom, fireflies, whisper, timed_lines),
)
