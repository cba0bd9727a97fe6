# Why an artifact gave nothing, where its reader has no more to say.
expired: It has expired.
gone: GitHub lists it, and no longer has it.
unreachable: The download failed twice. This server must be able to reach the host that GitHub keeps artifacts on.
job_failed: It says that the change is proven, and the job that made it failed.
