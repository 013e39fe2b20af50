"""Mail in through Amazon SES, which puts it in S3 and a notice of it on an SQS queue."""

import base64
import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import orjson
from django.conf import settings
from django.utils import timezone

from triggers.email import intake
from triggers.email.reading.headers import MAX_BYTES
from willow.database.connection import release_connection
from willow.net.refusals import log_refusal
from willow.outbox.jobs import Retry, job

log = logging.getLogger(__name__)


def on_starting(roles: Collection[str], **_: object) -> None:
    if settings.EMAIL_SQS_URL and "scheduler" in roles:
        read_queue.enqueue("ses")


@job("email.read_queue", max_pause=60)
def read_queue(_: str) -> datetime | None:
    if not (queue := settings.EMAIL_SQS_URL):
        return None
    wait = min(settings.EMAIL_SQS_WAIT_SECONDS, 20)
    with _calling("sqs") as sqs:
        notices = sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10, WaitTimeSeconds=wait).get("Messages", [])
    for notice in notices:
        try:
            _take(notice["Body"])
        except ValueError, LookupError, TypeError, AttributeError:
            log.warning("Queue message %s is not a notice of received mail", notice["MessageId"])
    if notices:
        with _calling("sqs") as sqs:
            stored = [{"Id": str(index), "ReceiptHandle": each["ReceiptHandle"]} for index, each in enumerate(notices)]
            sqs.delete_message_batch(QueueUrl=queue, Entries=stored)
    return timezone.now() + timedelta(seconds=0 if notices or wait else 5)


def download(bucket: str, key: str) -> bytes | None:
    with _calling("s3") as s3:
        try:
            with (body := s3.get_object(Bucket=bucket, Key=key)["Body"]):
                return bytes(body.read(MAX_BYTES + 1))
        except s3.exceptions.NoSuchKey:
            return None


def check_queue() -> None:
    with _calling("sqs") as sqs:
        sqs.get_queue_attributes(QueueUrl=settings.EMAIL_SQS_URL, AttributeNames=["QueueArn"])


def _take(body: str) -> None:
    notice = orjson.loads(body)
    if "Message" in notice:  # SNS's envelope, unless raw delivery is on
        notice = orjson.loads(notice["Message"])
    receipt, action = notice["receipt"], notice["receipt"]["action"]
    if notice["mail"]["source"] in ("", "<>") or receipt.get("virusVerdict", {}).get("status") == "FAIL":
        return
    raw, source = None, None
    if action["type"] == "S3":
        source = {"bucket": action["bucketName"], "key": action["objectKey"]}
    else:
        raw = (
            base64.b64decode(notice["content"])
            if action["encoding"].upper() == "BASE64"
            else notice["content"].encode()
        )
    dmarc, spf = (receipt.get(name, {}).get("status") == "PASS" for name in ("dmarcVerdict", "spfVerdict"))
    delivery_id, sender = notice["mail"]["messageId"], notice["mail"]["source"] if spf else ""
    for mailbox in intake.mailboxes_for(receipt["recipients"]):
        intake.take(mailbox, delivery_id, raw=raw, source=source, dmarc_passed=dmarc, spf_passed_for=sender)


@contextmanager
def _calling(service: str) -> Iterator[Any]:
    from botocore.exceptions import BotoCoreError, ClientError

    release_connection()
    try:
        yield _clients(settings.EMAIL_SQS_URL)[service]
    except ClientError as error:
        status = error.response["ResponseMetadata"].get("HTTPStatusCode")
        log_refusal(f"Amazon {service.upper()}", error.operation_name, status, error.response)
        raise Retry(f"Amazon {service.upper()} refused ({error.response['Error'].get('Code')})") from None
    except BotoCoreError as error:
        raise Retry(f"Amazon {service.upper()} could not be asked ({type(error).__name__})") from None


@cache
def _clients(queue_url: str) -> dict[str, Any]:
    """With the server's own AWS credentials, as only the operator names the queue."""
    import boto3
    from botocore.config import Config

    region = re.match(r"https://sqs\.([\w-]+)\.amazonaws\.", queue_url)
    session = boto3.Session(region_name=region[1] if region else None)
    config = Config(retries={"total_max_attempts": 1}, max_pool_connections=32)
    return {service: session.client(service, config=config) for service in ("s3", "sqs")}
