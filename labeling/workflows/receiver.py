"""A DICOM receiver: C-ECHO, and C-STORE into one study."""

import logging
from collections.abc import Sequence
from typing import cast

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import connection
from pydicom import uid
from pynetdicom import AE, ALL_TRANSFER_SYNTAXES, _config, evt
from pynetdicom.transport import ThreadedAssociationServer

from labeling.scans.details import Details
from labeling.studies.access import Access, access_to
from labeling.workflows.uploads import upload_scan

logger = logging.getLogger(__name__)

SUCCESS, OUT_OF_RESOURCES = 0x0000, 0xA700
VERIFICATION = "1.2.840.10008.1.1"
STORAGE_CLASSES = (
    uid.UltrasoundImageStorage,
    uid.UltrasoundMultiFrameImageStorage,
    uid.EnhancedUSVolumeStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
)


def start_receiver(
    *,
    access: Access,
    address: tuple[str, int],
    title: str,
    allowed: Sequence[str],
    details: Details,
) -> ThreadedAssociationServer:
    """A sender is told of success only once its file is in quarantine and its job is stored."""
    # pynetdicom would log what senders say of their patients, and hold whole files in memory.
    logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)
    _config.LOG_HANDLER_LEVEL = "none"
    _config.STORE_RECV_CHUNKED_DATASET = True

    def store(event: evt.Event) -> int:
        try:
            with event.dataset_path.open("rb") as file:
                upload_scan(
                    access=access_to(access.user, access.study.pk),
                    files=[File(file)],
                    details=details,
                    station=event.assoc.requestor.ae_title,
                )
        except ValidationError as error:
            logger.warning("A file was turned away: %s", " ".join(error.messages))
            return OUT_OF_RESOURCES
        except Exception:  # The sender keeps the file, and is told to try again.
            logger.exception("A file could not be stored.")
            return OUT_OF_RESOURCES
        finally:
            connection.close()
        return SUCCESS

    entity = AE(title)
    entity.require_calling_aet = list(allowed)
    entity.maximum_pdu_size = 2**20
    entity.add_supported_context(VERIFICATION)
    for storage in STORAGE_CLASSES:
        entity.add_supported_context(storage, ALL_TRANSFER_SYNTAXES)
    server = entity.start_server(address, block=False, evt_handlers=[(evt.EVT_C_STORE, store)])
    return cast(ThreadedAssociationServer, server)
