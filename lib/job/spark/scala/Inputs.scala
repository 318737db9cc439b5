// Finds the files of a job's inputs, and has the large ones cut into splits.

package spillway

import java.io.FileNotFoundException
import java.net.URI
import java.util.Locale

import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, FileSystem, Path}
import org.apache.spark.SparkContext

/** Lists files by the rule that Node has sent. Each comes with its name in messages. */
class Listing(rule: JsonNode, files: FileSystem) {
  private val skipped = rule.get("skipped").asText.r
  private def isSkipped(status: FileStatus) = skipped.findFirstIn(status.getPath.getName).isDefined

  /** The files, and the entries that are skipped. */
  private def walk(status: FileStatus, name: String): Seq[(FileStatus, String)] =
    if (!status.isDirectory) Seq(status -> name)
    else files.listStatus(status.getPath).toSeq.sortBy(_.getPath.getName).flatMap { child =>
      val childName = s"${name.stripSuffix("/")}/${child.getPath.getName}"
      if (isSkipped(child)) Seq(child -> childName) else walk(child, childName)
    }

  /** As in Hadoop's FileInputFormat, but that a file's own name comes before a pattern. */
  def filesAt(name: String): Seq[(FileStatus, String)] = {
    val path = new Path(name)
    val literal = Try(files.getFileStatus(path))
    if (literal.toOption.exists(!_.isDirectory)) return Seq(literal.get -> name)
    val entries = if (literal.isSuccess || !name.exists("*?[{".contains(_))) walk(literal.get, name) else {
      val found = Option(files.globStatus(path)).toSeq.flatten.filterNot(isSkipped)
      if (found.isEmpty) throw new FileNotFoundException(s"no file matches $name; check the pattern")
      found.sortBy(_.getPath.toString).flatMap(status => walk(status, status.getPath.toString))
    }
    val (left, kept) = entries.partition { case (status, _) => isSkipped(status) }
    if (kept.isEmpty && left.nonEmpty && !left.exists(_._1.getPath.getName == rule.get("success").asText))
      throw new FileNotFoundException(s"$name: ${rule.get("allSkipped").asText}")
    kept
  }
}

object Inputs {
  /** Node has listed the inputs that are on its own file system. */
  private def filesOf(planned: JsonNode, rule: JsonNode, conf: Configuration): Seq[Split] = {
    val name = planned.get("name").asText
    val input = planned.get("input").asInt
    if (planned.has("size")) return Seq(Split(new URI(planned.get("uri").asText), name, input, 0, planned.get("size").asLong))
    for ((file, fileName) <- new Listing(rule, Tasks.fileSystem(new Path(name), conf)).filesAt(name))
      yield Split(file.getPath.toUri, fileName, input, 0, file.getLen)
  }

  def oneTaskEach(spark: SparkContext, splits: Seq[(Split, Int)]) = spark.parallelize(splits, splits.size.max(1))

  /** Also gives how many tasks it ran. */
  def splitsOf(spark: SparkContext, tasks: Tasks, plan: JsonNode): (Seq[Split], Int) = {
    val compressed = Json.elements(plan.get("compressed")).map("." + _.asText)
    val files = for {
      planned <- Json.elements(plan.get("inputs"))
      file <- filesOf(planned, plan.get("listing"), spark.hadoopConfiguration)
    } yield {
      val isCompressed = compressed.exists(file.name.toLowerCase(Locale.ROOT).endsWith)
      if (file.end > planned.get("largestWholeFile").asLong && !isCompressed) tasks.stamped(file) else file
    }
    val large = files.zipWithIndex.filter { case (file, _) => file.stamp.isDefined }
    val ranges = if (large.isEmpty) Map.empty[Int, Vector[Message]] else oneTaskEach(spark, large)
      .map { case (file, i) => i -> tasks.read("cut", i, file).toVector }.collect().toMap
    val splits = files.zipWithIndex.flatMap { case (file, i) =>
      ranges.get(i).fold(Seq(file))(_.map { range =>
        file.copy(start = range.header.getLong(0), end = range.header.getLong(8), range = Some(range))
      })
    }
    (splits, large.size)
  }
}
