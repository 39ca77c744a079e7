- id: dagtest
  name: dagtest
  description: Check the Airflow DAGs that a commit affects.
  entry: dagtest check --staged
  # DAGs load only in the environment that holds the user's Airflow and providers.
  language: system
  pass_filenames: false
  # A commit that only deletes a helper matches no file pattern, and can break every DAG.
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
