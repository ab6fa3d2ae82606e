"""The alarms: what each watches, and what a person should do about it."""

from dataclasses import dataclass

from undrift.deployment import METRICS_NAMESPACE, Deployment, Lane


@dataclass(frozen=True)
class Metric:
    namespace: str
    name: str
    dimension: tuple[str, str]
    statistic: str = "Maximum"


@dataclass(frozen=True)
class Alarm:
    metric: Metric
    advice: str
    threshold: int = 1
    minutes: int = 1  # how long the condition must last
    on_silence: bool = False  # rings below the threshold or with no data, not at or above it


def own_metric(deployment: Deployment, name: str, statistic: str = "Maximum") -> Metric:
    return Metric(METRICS_NAMESPACE, name, ("service", deployment.name), statistic)


def queue_metric(deployment: Deployment, lane: Lane, name: str = "ApproximateNumberOfMessagesVisible") -> Metric:
    return Metric("AWS/SQS", name, ("QueueName", deployment.queue(lane)))


def alarms(deployment: Deployment) -> dict[str, Alarm]:
    """By the part of the name that follows the deployment's."""
    return {
        "dead-letters": Alarm(
            queue_metric(deployment, Lane.DEAD),
            f"Messages failed again and again. Read them in {deployment.queue(Lane.DEAD)} and in the logs.",
        ),
        "tick-stopped": Alarm(
            own_metric(deployment, "Ticks", "Sum"),
            "The tick has stopped, so retries, waits and the ends of pauses are not seen to. Run `undrift doctor`.",
            minutes=10,
            on_silence=True,
        ),
        "sweep-stopped": Alarm(
            own_metric(deployment, "SecondsSinceSweep"),
            "No sweep has finished for 30 minutes, so drift whose event was lost stays. Run `undrift doctor`.",
            threshold=1_800,
        ),
        "blocked": Alarm(
            own_metric(deployment, "Blocked"), "A resource needs a person. `undrift status` says which, and what to do."
        ),
        "brake": Alarm(
            own_metric(deployment, "BrakeOn"),
            "Too many resources needed repair at once, so repairs stopped. "
            "Read `undrift status`, then run `undrift resume --all`.",
        ),
        "events-stopped": Alarm(
            own_metric(deployment, "CanaryOverdue"),
            "A test write never came back as an event, so drift waits for the sweep. Run `undrift doctor`.",
        ),
    }
