from django.urls import path

from web.pages.meetings import controls, downloads, joining, listing, notes, reading, rehearsing

MEETING = "meetings/<uuid:meeting_id>"

urlpatterns = [
    path("", listing.home, name="home"),
    path("meetings", listing.meetings, name="meetings"),
    path("meetings/join", joining.join, name="join"),
    path("meetings/rehearse", rehearsing.begin, name="rehearse"),
    path(MEETING, reading.meeting, name="meeting"),
    path(f"{MEETING}/edit", joining.edit, name="edit_meeting"),
    path(f"{MEETING}/control", controls.control, name="control_meeting"),
    path(f"{MEETING}/instruct", controls.instruct, name="instruct"),
    path(f"{MEETING}/instruct/remove", controls.take_back_instruction, name="take_back_instruction"),
    path(f"{MEETING}/room-brief", controls.brief_for_the_room, name="room_brief"),
    path(f"{MEETING}/say", controls.say, name="say"),
    path(f"{MEETING}/ask", controls.ask, name="ask"),
    path(f"{MEETING}/share", controls.share, name="share"),
    path(f"{MEETING}/share/<uuid:member_id>/remove", controls.unshare, name="unshare"),
    path(f"{MEETING}/teams/<uuid:team_id>/remove", controls.unshare_team, name="unshare_team"),
    path(f"{MEETING}/channels/<int:channel_id>/remove", controls.close_channel, name="close_channel"),
    path(f"{MEETING}/keep-private", controls.keep_private, name="keep_private"),
    path(f"{MEETING}/notes", notes.edit, name="edit_notes"),
    path(f"{MEETING}/notes/send", notes.send, name="send_notes"),
    path(f"{MEETING}/points/new", notes.add_point, name="add_point"),
    path(f"{MEETING}/points/<int:point_id>", notes.point, name="point"),
    path(f"{MEETING}/points/<int:point_id>/move", notes.move_point, name="move_point"),
    path(f"{MEETING}/delete", controls.delete, name="delete_meeting"),
    path(f"{MEETING}/download.<slug:extension>", downloads.download, name="download"),
    path(f"{MEETING}/act", rehearsing.act, name="act"),
    path(f"{MEETING}/play", rehearsing.play, name="play"),
    path(f"{MEETING}/end", rehearsing.end, name="end_rehearsal"),
]
