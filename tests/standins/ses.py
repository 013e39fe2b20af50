"""Amazon SES, S3, SNS and SQS, by moto on loopback. moto receives no mail, so the receipt rule is played here."""

import base64
import json
import logging
import uuid

import boto3
from moto.core import DEFAULT_ACCOUNT_ID
from moto.server import ThreadedMotoServer
from moto.ses.models import ses_backends

from tests.standins.letters import AGENT, DOMAIN, Sent

REGION = "us-east-1"


class Ses:
    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        self._server.start()
        self.url = f"http://127.0.0.1:{self._server.get_host_and_port()[1]}"
        session = boto3.Session("testing", "testing", region_name=REGION)
        self.s3, self.sns, self.sqs, ses = (
            session.client(name, endpoint_url=self.url) for name in ("s3", "sns", "sqs", "ses")
        )
        name = f"mail-{uuid.uuid4().hex[:8]}"
        self.bucket, self.topic = name, self.sns.create_topic(Name=name)["TopicArn"]
        self.s3.create_bucket(Bucket=name)
        self.queue = self.sqs.create_queue(QueueName=name)["QueueUrl"]
        self.sns.subscribe(
            TopicArn=self.topic, Protocol="sqs", Endpoint=f"arn:aws:sqs:{REGION}:{DEFAULT_ACCOUNT_ID}:{name}"
        )
        ses.verify_domain_identity(Domain=DOMAIN)
        self._outbox = ses_backends[DEFAULT_ACCOUNT_ID][REGION].sent_messages
        self._outbox.clear()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def environment(self):
        keys = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing", "AWS_EC2_METADATA_DISABLED": "true"}
        return {**keys, "AWS_DEFAULT_REGION": REGION, "AWS_ENDPOINT_URL": self.url}

    def deliver(
        self, raw, recipients=(AGENT,), dmarc="GRAY", sender="bounces@mail.example", spf="pass", repeats=1, in_s3=True
    ):
        key = uuid.uuid4().hex
        action = (
            {"type": "S3", "bucketName": self.bucket, "objectKey": key}
            if in_s3
            else {"type": "SNS", "encoding": "BASE64"}
        )
        receipt = {"recipients": list(recipients), "action": action, "dmarcVerdict": {"status": dmarc}}
        receipt |= {f"{name}Verdict": {"status": "PASS"} for name in ("spam", "virus")}
        receipt["spfVerdict"] = {"status": spf.upper()}
        notice = {"notificationType": "Received", "mail": {"messageId": key, "source": sender}, "receipt": receipt}
        if in_s3:
            self.s3.put_object(Bucket=self.bucket, Key=key, Body=raw)
        else:
            notice["content"] = base64.b64encode(raw).decode()
        for _ in range(repeats):
            self.sns.publish(TopicArn=self.topic, Message=json.dumps(notice))

    @property
    def sent(self):
        """As receivers see them: with SES's own Message-ID."""
        mails = [Sent(each.raw_data.encode(), dict.fromkeys(each.destinations)) for each in self._outbox]
        for mail, each in zip(mails, self._outbox, strict=True):
            mail.mail.replace_header("Message-ID", f"<{each.id}@email.amazonses.com>")
        return mails
