"""``ddhlab listen`` on loopback, and a scanner that sends to it."""

import re
import subprocess

from pynetdicom import AE, evt
from pynetdicom.pdu import A_ASSOCIATE_RJ
from pynetdicom.sop_class import Verification

from tests.support.site import DDHLAB


class Receiver:
    def __init__(self, site, study):
        command = [*DDHLAB, "listen", f"--study={study}", "--allow=ROOM1", "--port=0"]
        self.process = subprocess.Popen(
            command, env=site.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.port = int(re.search(r"127\.0\.0\.1:(\d+)", self.process.stdout.readline())[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.log = self.process.communicate(timeout=20)[0]

    def associate(self, title, *context, **options):
        scanner = AE(title)
        scanner.add_requested_context(*context or [Verification])
        return scanner.associate("127.0.0.1", self.port, **options)

    def is_rejected(self, title):
        """Check the PDU: pynetdicom reports an abort if the socket closes before it reads that."""
        received_pdus = []
        handler = (evt.EVT_PDU_RECV, lambda event: received_pdus.append(event.pdu))
        self.associate(title, evt_handlers=[handler])
        return [type(pdu) for pdu in received_pdus] == [A_ASSOCIATE_RJ]

    def send(self, header):
        association = self.associate(
            "ROOM1", header.SOPClassUID, header.file_meta.TransferSyntaxUID
        )
        status = association.send_c_store(header).Status
        association.release()
        assert status == 0
