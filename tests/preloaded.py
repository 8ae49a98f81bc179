"""What every forked command would spend seconds importing."""

from importlib import import_module

from reqclass.app.terminal import silence_libraries

silence_libraries()
for name in (
    "reqclass.app.cli",
    "reqclass.app.sweep_study",
    "reqclass.app.classify_command",
    "reqclass.app.report_command",
    "reqclass.methods.finetune",
    "reqclass.methods.tfidf",
    "transformers.models.bert.modeling_bert",
    "transformers.models.t5.modeling_t5",
    "mlflow.store.tracking.sqlalchemy_store",
    "openai.resources.chat",
    "matplotlib.backends.backend_agg",
):
    import_module(name)
