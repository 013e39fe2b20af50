"""Recall's status codes and sub codes. Both are open sets."""

from meetings.models import Stage
from meetings.providers.endings import Ending

STAGES = {
    "joining_call": Stage.JOINING,
    "in_waiting_room": Stage.WAITING,
    "in_call_not_recording": Stage.ADMITTED,
    "recording_permission_allowed": Stage.ADMITTED,
    "recording_permission_denied": Stage.ADMITTED,
    "in_call_recording": Stage.RECORDING,
    "call_ended": Stage.ENDED,
    "fatal": Stage.ENDED,
    "done": Stage.ENDED,
    "media_expired": Stage.ENDED,
}

_SUB_CODES = {
    Ending.FINISHED: """
        call_ended_by_host call_ended_by_platform_idle call_ended_by_platform_max_length bot_received_leave_call
        timeout_exceeded_everyone_left timeout_exceeded_silence_detected timeout_exceeded_in_call_not_recording
        timeout_exceeded_only_bots_detected_using_participant_names
        timeout_exceeded_only_bots_detected_using_participant_events""",
    Ending.TIME_LIMIT: "timeout_exceeded_in_call_recording timeout_exceeded_max_duration",
    Ending.NOBODY_CAME: "timeout_exceeded_noone_joined",
    Ending.REMOVED: "bot_kicked_from_call google_meet_watermark_kicked",
    Ending.CRASHED: """
        bot_errored zoom_internal_error zoom_connection_failed zoom_join_timeout google_meet_internal_error
        google_meet_video_error microsoft_teams_call_dropped microsoft_teams_internal_error
        microsoft_teams_captions_failure microsoft_teams_breakout_room_unsupported
        google_meet_permission_denied_breakout breakout_room_not_open""",
    Ending.NOT_ADMITTED: "timeout_exceeded_waiting_room call_ended_by_platform_waiting_room_timeout",
    Ending.TURNED_AWAY: "bot_kicked_from_waiting_room",
    Ending.RECORDING_REFUSED: "timeout_exceeded_recording_permission_denied",
    Ending.ENCRYPTED: "zoom_web_disallowed",
    Ending.SIGN_IN: """
        meeting_requires_sign_in zoom_sso_login_required zoom_authorized_participants_only zoom_email_required
        zoom_anonymous_join_not_allowed google_meet_organisation_restricted google_meet_knocking_disabled
        google_meet_sign_in_missing_login_credentials microsoft_teams_sign_in_credentials_missing
        microsoft_teams_bot_not_invited""",
    Ending.REGISTRATION: "meeting_requires_registration zoom_registration_required zoom_error_multiple_device_join",
    Ending.WRONG_PASSCODE: "meeting_password_incorrect",
    Ending.BAD_LINK: """
        meeting_not_found meeting_link_invalid meeting_link_expired zoom_invalid_webinar_invite
        zoom_meeting_host_inactive missing_webinar_license zoom_voice_recording_not_supported""",
    Ending.NOT_STARTED: """
        meeting_not_started zoom_another_meeting_in_progress google_meet_meeting_room_not_ready
        microsoft_teams_event_not_started_for_external""",
    Ending.OVER: "meeting_ended",
    Ending.CLOSED: "meeting_locked meeting_full",
    Ending.BOTS_BLOCKED: """
        meeting_not_accessible zoom_bot_blocked zoom_email_blocked_by_admin zoom_account_blocked zoom_captcha_required
        zoom_meeting_not_accessible google_meet_bot_blocked microsoft_teams_captcha_error
        microsoft_teams_captcha_detected""",
    Ending.UNSUPPORTED: "microsoft_teams_townhall_meeting_not_supported",
    Ending.PROVIDER_SETUP: """
        zoom_sdk_credentials_missing zoom_sdk_app_not_published zoom_sdk_update_required zoom_invalid_signature
        zoom_invalid_join_token zoom_token_expired zoom_obf_or_zak_missing_or_invalid zoom_obf_user_not_in_meeting
        google_meet_sign_in_failed google_meet_sign_in_captcha_failed google_meet_sso_sign_in_failed
        google_meet_sign_in_missing_recovery_credentials google_meet_sso_sign_in_missing_login_credentials
        google_meet_sso_sign_in_missing_totp_secret google_meet_login_not_available sso_login_account_disabled
        sso_login_invalid_recipient sso_not_configured microsoft_teams_sign_in_failed microsoft_teams_2fa_required""",
    Ending.NOT_LAUNCHED: "failed_to_launch_in_time",
}
ENDINGS = {code: ending for ending, codes in _SUB_CODES.items() for code in codes.split()}


def ending_of(code: str, sub_code: str) -> Ending | None:
    if code == "recording_permission_denied":
        return Ending.RECORDING_REFUSED
    if code not in ("call_ended", "fatal"):
        return None
    if not sub_code:
        return Ending.CRASHED if code == "fatal" else Ending.FINISHED
    return ENDINGS.get(sub_code, Ending.UNKNOWN)
