package spillway

import java.io.IOException
import java.net.URI
import java.util.{Locale, UUID}

import com.fasterxml.jackson.databind.JsonNode
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FSDataInputStream, Path}

/** The folder that parts are written into. Node commits one that is on its own file system. */
class Output(plan: JsonNode, conf: Configuration) {
  private val target = Option(plan.get("uri")).map(uri => new Path(uri.asText))
  private def beside(path: Path, suffix: String) = new Path(path.getParent, s"./.${path.getName}.spillway-$suffix")
  private val staging =
    target.fold(new Path(new URI(plan.path("staging").asText)))(beside(_, s"partial-${UUID.randomUUID}"))
  private val files = Tasks.fileSystem(staging, conf)
  val attempts = new Path(staging, "_temporary")

  private def rename(from: Path, to: Path): Unit =
    if (!files.rename(from, to)) throw new IOException(s"cannot rename $from to $to")

  /** Finishes a replacement that was cut short: forwards if the new output is in place, or else backwards. */
  private def settle(path: Path): Unit = {
    val previous = beside(path, "previous")
    if (files.exists(previous)) { if (files.exists(path)) files.delete(previous, true) else rename(previous, path) }
  }

  private def checkFree(path: Path): Unit = if (files.exists(path) && !plan.get("overwrite").asBoolean)
    throw new IOException(s"$path already exists; choose another folder, or replace it with --overwrite")

  def open(): Unit = {
    for (path <- target) { settle(path); checkFree(path) }
    files.mkdirs(attempts)
  }

  def readAttempt(name: String): FSDataInputStream = files.open(new Path(attempts, name))

  def keep(phase: String, winners: Array[String], extension: String): Unit = {
    // An empty file is no Parquet.
    def isKept(name: String) =
      !extension.startsWith(".parquet") || files.getFileStatus(new Path(attempts, name)).getLen > 0
    for ((name, i) <- winners.zipWithIndex if isKept(name))
      rename(new Path(attempts, name), new Path(staging, "part-%s-%05d%s".formatLocal(Locale.ROOT, phase, i, extension)))
    files.delete(attempts, true)
  }

  def commit(): Unit = for (path <- target) {
    files.create(new Path(staging, "_SUCCESS")).close()
    checkFree(path)
    try {
      if (files.exists(path)) rename(path, beside(path, "previous"))
      rename(staging, path)
    } finally settle(path)
  }

  def discard(): Unit = files.delete(staging, true)
}
