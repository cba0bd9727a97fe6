"""All local git. The user's repository is only read; whatever must be written goes to a temporary one."""
