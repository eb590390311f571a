"""A kopf operator that reports how many copies of a CronTab run."""

import kopf


@kopf.on.field("stable.example.com", "v1", "crontabs", field="spec.replicas")
def scaled(new: int, patch: kopf.Patch, **_: object) -> None:
    patch.status["replicas"] = new
