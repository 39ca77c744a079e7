"""DAGs that run at other times than their authors think."""
