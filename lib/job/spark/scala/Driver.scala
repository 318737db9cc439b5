// Spillway's program on Spark. Spark schedules, shuffles and retries; each task is a node process.
// This side moves bytes, and knows no formats.

package spillway

import java.io.{BufferedReader, File, InputStreamReader}
import java.net.URI
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.util.concurrent.{CompletableFuture, CountDownLatch}

import com.fasterxml.jackson.databind.JsonNode
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, FileSystem, Path}
import org.apache.spark.rdd.RDD
import org.apache.spark.serializer.KryoSerializer
import org.apache.spark.storage.StorageLevel
import org.apache.spark.util.{AccumulatorV2, CollectionAccumulator, SerializableConfiguration}
import org.apache.spark.{SparkConf, SparkContext}

/** Passes on each finished task's report at once. A task that ran twice reports twice, under one id. */
class Reports extends CollectionAccumulator[String] {
  override def merge(other: AccumulatorV2[String, java.util.List[String]]): Unit =
    for (i <- 0 until other.value.size) Driver.say("report", Json.parse(other.value.get(i)))
}

object Driver {
  def say(kind: String, value: Any): Unit = synchronized {
    System.out.write(s"\nspillway:${Json.of(kind -> value)}\n".getBytes(UTF_8))
    System.out.flush()
  }

  def inBackground(work: => Unit): Unit = {
    val thread = new Thread(() => work)
    thread.setDaemon(true)
    thread.start()
  }

  private def filesAt(files: FileSystem, status: FileStatus, name: String): Seq[Split] =
    if (!status.isDirectory) Seq(Split(status.getPath.toUri, name, 0, status.getLen))
    else files.listStatus(status.getPath).toSeq.sortBy(_.getPath.getName).flatMap { child =>
      val base = child.getPath.getName
      if (base.startsWith("_") || base.startsWith(".")) Nil
      else filesAt(files, child, s"${name.stripSuffix("/")}/$base")
    }

  /** Node has listed the inputs that are on its own file system. */
  private def filesOf(input: JsonNode, conf: Configuration): Seq[Split] = {
    val name = input.get("name").asText
    if (input.has("size")) return Seq(Split(new URI(input.get("uri").asText), name, 0, input.get("size").asLong))
    val files = Tasks.fileSystem(new Path(name), conf)
    filesAt(files, files.getFileStatus(new Path(name)), name)
  }

  private def oneTaskEach(spark: SparkContext, splits: Seq[(Split, Int)]) =
    spark.parallelize(splits, splits.size.max(1))

  private def splitsOf(spark: SparkContext, tasks: Tasks, listed: Seq[Split], plan: JsonNode): Seq[Split] = {
    val compressed = (0 until plan.get("compressed").size).map(i => "." + plan.get("compressed").get(i).asText)
    def isCut(file: Split) =
      file.end > plan.get("largestWholeFile").asLong && !compressed.exists(file.name.toLowerCase(java.util.Locale.ROOT).endsWith)
    val files = listed.map(file => if (isCut(file)) tasks.stamped(file) else file)
    val large = files.zipWithIndex.filter { case (file, _) => isCut(file) }
    val ranges = if (large.isEmpty) Map.empty[Int, List[String]] else oneTaskEach(spark, large)
      .map { case (file, i) => i -> tasks.read("cut", i, file).map(_.text).toList }.collect().toMap
    files.zipWithIndex.flatMap { case (file, i) =>
      ranges.get(i).fold(List(file))(_.map { range =>
        val span = Json.parse(range)
        file.copy(start = span.get("start").asLong, end = span.get("end").asLong, range = range)
      })
    }
  }

  /** The map runs once. Its output waits on the executors' disks until its samples have given the cuts. */
  private def inTotalOrder(mapped: RDD[Message], tasks: Tasks): RDD[Message] = {
    mapped.persist(StorageLevel.DISK_ONLY)
    val samples = mapped.filter(_.tag == Message.Note).repartition(1)
    val cuts = samples.mapPartitions(tasks.run(Json.of("op" -> "choose", "task" -> 0), _)).collect().head.text
    mapped.mapPartitionsWithIndex { (i, messages) =>
      val order = Json.of("op" -> "divide", "task" -> i, "cuts" -> Json.parse(cuts))
      tasks.run(order, messages.filter(_.tag == Message.Data))
    }
  }

  private def runJob(spark: SparkContext, plan: JsonNode, output: Output): Unit = {
    val script = new File(Files.createTempDirectory("spillway-").toFile, Tasks.Script)
    for (file <- Seq(script.getParentFile, script)) file.deleteOnExit()
    Files.write(script.toPath, plan.get("script").asText.getBytes(UTF_8))
    spark.addFile(script.getPath)

    val settings = plan.get("settings")
    val reports = new Reports
    spark.register(reports)
    val tasks = new Tasks(spark.getConf.get("spark.spillway.node", "node"), settings.toString, output.attempts.toUri,
      spark.broadcast(new SerializableConfiguration(spark.hadoopConfiguration)), reports)
    val files = Json.elements(plan.get("inputs")).flatMap(filesOf(_, spark.hadoopConfiguration))
    val splits = splitsOf(spark, tasks, files, plan)
    val maps = oneTaskEach(spark, splits.zipWithIndex)
    if (!plan.get("reduces").asBoolean)
      return output.keep("m", maps.map { case (split, i) => tasks.write(tasks.read("map", i, split)) }.collect())

    val mapped = maps.flatMap { case (split, i) => tasks.read("map", i, split) }
    val divided = if (settings.get("totalOrder").asBoolean) inTotalOrder(mapped, tasks) else mapped
    implicit val byKey: Ordering[Array[Byte]] = Frames
    val sorted = divided.flatMap(batch => Frames.in(batch.bytes)).map(frame => (frame, true))
      .repartitionAndSortWithinPartitions(new Frames.ByPrefix(settings.get("partitions").asInt))
    output.keep("r", sorted.keys.mapPartitionsWithIndex { (i, frames) =>
      Iterator(tasks.write(tasks.run(Json.of("op" -> "reduce", "task" -> i), Frames.batches(frames))))
    }.collect())
  }

  private def explain(failure: Throwable): Unit = {
    val causes = Iterator.iterate(failure)(_.getCause).takeWhile(_ != null).take(20).toList
    causes.collectFirst { case task: TaskFailure => task } match {
      case Some(task) => say("failure", Json.parse(task.getMessage))
      case None       => say("problem", Option(causes.last.getMessage).getOrElse(causes.last.toString))
    }
    failure.printStackTrace()
  }

  def main(args: Array[String]): Unit = {
    val caller = new BufferedReader(new InputStreamReader(System.in, UTF_8))
    val plan = Json.parse(caller.readLine())
    val opened = new CompletableFuture[(SparkContext, Output)]
    val mayCommit = new CountDownLatch(1)
    def quit(): Unit =
      try for ((spark, output) <- Option(opened.getNow(null))) { spark.stop(); output.discard() } finally System.exit(1)
    // The input ends without a word when the caller is aborted, or killed.
    inBackground(if (caller.readLine() == null) quit() else mayCommit.countDown())
    try {
      val spark = new SparkContext(new SparkConf().setIfMissing("spark.serializer", classOf[KryoSerializer].getName))
      val output = new Output(plan.get("output"), spark.hadoopConfiguration)
      opened.complete((spark, output))
      output.open()
      runJob(spark, plan, output)
      say("ready", true)
      mayCommit.await()
      output.commit()
      say("committed", true)
      spark.stop()
      System.exit(0)
    } catch { case failure: Throwable => explain(failure); quit() }
  }
}
