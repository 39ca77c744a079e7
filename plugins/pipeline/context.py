"""What a pipeline knows about where it runs."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class SagaContext:
    project_id: str
    team: str
    domain: str
    env: str

    @property
    def project_base(self) -> str:
        """What the domain's projects share: `saga-oppetid` of `saga-oppetid-stm-6cgp`."""
        return re.sub(r"-(stm|prod)(-[a-z0-9]+)?$", "", self.project_id)

    @property
    def impersonation_chain(self) -> str:
        """The service account that calls to Google are made as."""
        return f"project-service-account@{self.project_id}.iam.gserviceaccount.com"
