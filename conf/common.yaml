# What train.py and evaluate.py share.
output_dir: null  # null: outputs/NAME-HASH. Under -m, the parent of such folders
experiment: reqclass  # MLflow's name for it
dry_run: false  # check the request and say how long it would take
device: auto  # cpu, cuda or mps
precision: auto  # fp32 or bf16

hydra:
  # Run folders are named by their configuration, so Hydra makes none of its own.
  run: {dir: .}
  sweep: {dir: "${sweep_folder:${output_dir}}", subdir: .}
  output_subdir: null
  job: {chdir: false}
  callbacks:
    check_grid: {_target_: reqclass.app.scripts.CheckGrid}
  help:
    app_name: reqclass
    footer: "Set a value with KEY=VALUE. With -m, KEY=A,B runs every combination.\n"
    template: |
      == Choices ==
      $APP_CONFIG_GROUPS
      == Settings ==
      $CONFIG
      ${hydra.help.footer}
