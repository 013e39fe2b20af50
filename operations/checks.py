from operations.failures import failing_jobs
from willow.doctor import Finding

# Fewer failures in a row than this are a passing fault.
STUCK = 10


def check_work() -> Finding:
    if stuck := failing_jobs().filter(failures__gte=STUCK).count():
        return Finding("broken", f"Jobs that keep failing: {stuck:,}.", "Settings → Failing work gives the reasons.")
    return Finding("ok", "Nothing keeps failing.")
