"""Sessions, and the part of a log that goes into graphs."""

from models_ml.logs import engine
from models_ml.logs.engine import Column, F, Frame, Window
from models_ml.logs.matching import contains_any
from models_ml.logs.settings import SearchSettings


def usable_query(settings: SearchSettings) -> Column:
    return F.length("query") <= settings.max_query_length


def topic_searches(log: Frame, settings: SearchSettings) -> Frame:
    """The rows of every session that touches a keyword, with texts as `engine.key`s.

    Columns: region, user, query, url, clicks, and previous, the different query that came just before in the session.
    """
    rows = log.where(usable_query(settings)).select(
        "user",
        "time",
        "row",
        "clicks",
        *(engine.key(F.col(name)).alias(name) for name in ("region", "query", "url")),
        # A row with neither a session nor a user and a time is a session by itself.
        F.coalesce("session", F.when(F.col("time").isNotNull(), F.col("user")), "row").alias("actor"),
        F.col("session").isNull().alias("by_idle_time"),
        (contains_any(F.col("query"), settings.keywords) if settings.keywords else F.lit(True)).alias("on_topic"),
    )
    in_order = Window.partitionBy("actor").orderBy("time", "row")
    idle = F.col("by_idle_time") & (F.col("time") - F.lag("time").over(in_order) >= settings.idle_minutes * 60)
    rows = rows.select(
        "*",
        F.when(idle, 1).otherwise(0).alias("starts"),
        F.lag("query").over(in_order).alias("last_query"),
        F.lag("region").over(in_order).alias("last_region"),
    )
    if settings.keywords:
        so_far = in_order.rowsBetween(Window.unboundedPreceding, Window.currentRow)
        rows = rows.withColumn("number", F.sum("starts").over(so_far))
        rows = rows.join(rows.where("on_topic").select("actor", "number"), ["actor", "number"], "left_semi")
    moved_on = (F.col("starts") == 0) & (F.col("last_query") != F.col("query"))
    previous = F.when(moved_on & (F.col("last_region") == F.col("region")), F.col("last_query"))
    return rows.select("region", "user", "query", "url", "clicks", previous.alias("previous"))
