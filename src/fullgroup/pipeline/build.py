"""The plan of a study, for the commands that work beside Snakemake."""

from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, OutputSettings, ResourceSettings

from fullgroup.config.study import Study
from fullgroup.locations import SHIPPED
from fullgroup.pipeline.binding import INQUIRY, Inquiry
from fullgroup.pipeline.plan import Plan


def build_plan(config: Study) -> Plan:
    """Has Snakemake parse the workflow, whose rules are the only statement of the jobs."""
    inquiry = Inquiry(config)
    before = INQUIRY.set(inquiry)
    try:
        with SnakemakeApi(OutputSettings(dryrun=True, enable_file_logging=False)) as api:
            settings = ConfigSettings(config={"models": {}})
            api.workflow(ResourceSettings(cores=1), settings, snakefile=SHIPPED / "workflow/Snakefile").dag()
    finally:
        INQUIRY.reset(before)
    assert inquiry.plan is not None
    return inquiry.plan
