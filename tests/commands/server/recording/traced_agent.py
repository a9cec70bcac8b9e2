"""An agent of the OpenAI Agents SDK on a scripted model. Its traces go only to the exporter."""

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_trace_processors
from openai import AsyncOpenAI
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

set_trace_processors([])
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))  # a batch for each span
OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)


@function_tool
def query(sql: str) -> str:
    if sql.startswith("DELETE"):
        raise PermissionError("read only")
    return "3 rows"


model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI())
print(Runner.run_sync(Agent("bot", model=model, tools=[query]), "Tidy up.").final_output)
