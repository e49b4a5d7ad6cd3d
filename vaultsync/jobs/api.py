"""`Vault.run` and `Vault.due_jobs`. The jobs are imported when one is asked for."""

from vaultsync.session.call import Api
from vaultsync.session.job_result import JobResult


class JobApi(Api):
    def run(self, job: str, *, dry_run: bool = False, if_due: bool = False) -> JobResult:
        """Runs a job now. With `if_due`, it runs only if its scheduled time has come."""
        from vaultsync.forgetting.upkeep import apply_forgotten_quietly
        from vaultsync.jobs.scheduler import run_job

        if not dry_run:
            apply_forgotten_quietly(self._session)
        return run_job(self._session, job, dry_run, if_due)

    def due_jobs(self, *, upkeep: bool = False) -> list[str]:
        """Names the jobs whose time has come since they last ran on this device.

        With `upkeep`, it names only those that neither fetch nor send, and that no timer runs.
        """
        from vaultsync.jobs.scheduler import due_jobs

        with self._session.call() as call:
            return due_jobs(call, upkeep)
