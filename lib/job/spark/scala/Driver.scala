// Spillway's program on Spark. Spark schedules, shuffles and retries; each task is a node process.
// This side moves blocks of bytes, and knows no formats and no records.
// It must compile with Scala 2.12, which Spark 3.5 has, and with 2.13.

package spillway

import java.io.{DataInputStream, File}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import java.util.concurrent.{CompletableFuture, ConcurrentHashMap, CountDownLatch}

import scala.collection.JavaConverters._
import scala.util.Try

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.rdd.RDD
import org.apache.spark.serializer.KryoSerializer
import org.apache.spark.storage.StorageLevel
import org.apache.spark.util.{AccumulatorV2, CollectionAccumulator, SerializableConfiguration}
import org.apache.spark.{Partitioner, SparkConf, SparkContext}

/** Passes on each task's first report at once. Spark only logs a failure here, so the caller counts the reports. */
class Reports extends CollectionAccumulator[Report] {
  @transient private lazy val rejections = new ConcurrentHashMap[(String, Int), Option[String]]

  override def merge(other: AccumulatorV2[Report, java.util.List[Report]]): Unit =
    for (report <- other.value.asScala if rejections.putIfAbsent((report.op, report.task), report.rejections) == null)
      Driver.say("report", report.json)

  /** In the order of the tasks. */
  def rejectionFiles: Seq[String] = rejections.asScala.toSeq.sortBy(_._1).flatMap(_._2)
}

/** A block's key is its partition, its map task, and its number within that task. */
class ByPartition(val numPartitions: Int) extends Partitioner {
  def getPartition(key: Any): Int = key.asInstanceOf[(Int, Int, Int)]._1
}

object Driver {
  def say(kind: String, json: Array[Byte]): Unit = synchronized {
    System.out.write(("\nspillway:{\"" + kind + "\":").getBytes(UTF_8) ++ json ++ "}\n".getBytes(UTF_8))
    System.out.flush()
  }

  def inBackground(work: => Unit): Unit = {
    val thread = new Thread(() => work)
    thread.setDaemon(true)
    thread.start()
  }

  private def ship(spark: SparkContext, script: Message): Unit = {
    val folder = Files.createTempDirectory("spillway-").toFile
    folder.deleteOnExit()
    val file = new File(folder, Tasks.Script)
    file.deleteOnExit()
    Files.write(file.toPath, script.bytes)
    spark.addFile(file.getPath)
  }

  /** The map runs once. Its output waits on the executors' disks until its samples have given the cuts. */
  private def inTotalOrder(mapped: RDD[Message], tasks: Tasks): RDD[Message] = {
    mapped.persist(StorageLevel.DISK_ONLY)
    val samples = mapped.filter(_.kind == Message.Note).repartition(1)
    val cuts = samples.mapPartitions(tasks.run("choose", 0, _)).collect().head
    mapped.mapPartitionsWithIndex((i, output) => tasks.run("divide", i, Iterator(cuts) ++ output.filter(_.kind == Message.Block)))
  }

  /** Spark orders the blocks, and never looks at a record. */
  private def reduce(blocks: RDD[Message], tasks: Tasks, partitions: Int): Array[String] = blocks
    .mapPartitions(_.zipWithIndex.map { case (block, i) => ((block.header.getInt(0), block.header.getInt(4), i), block.bytes) })
    .repartitionAndSortWithinPartitions(new ByPartition(partitions))
    .values
    .mapPartitionsWithIndex((i, sorted) => Iterator(tasks.write(tasks.run("reduce", i, sorted.map(Message(Message.Block, _))))))
    .collect()

  /** Gives how many tasks must have reported. */
  private def runJob(spark: SparkContext, plan: JsonNode, settings: Message, output: Output): Int = {
    val reports = new Reports
    spark.register(reports)
    val tasks = new Tasks(spark.getConf.get("spark.spillway.node", "node"), settings, output.attempts.toUri,
      spark.broadcast(new SerializableConfiguration(spark.hadoopConfiguration)), reports)
    val (splits, cutTasks) = Inputs.splitsOf(spark, tasks, plan)
    val maps = Inputs.oneTaskEach(spark, splits.zipWithIndex)
    val partitions = plan.path("partitions").asInt(0)
    val totalOrder = plan.get("totalOrder").asBoolean
    val parts =
      if (partitions == 0) maps.map { case (split, i) => tasks.write(tasks.read("map", i, split)) }.collect()
      else {
        val mapped = maps.flatMap { case (split, i) => tasks.read("map", i, split) }
        reduce(if (totalOrder) inTotalOrder(mapped, tasks) else mapped, tasks, partitions)
      }
    for (name <- reports.rejectionFiles) {
      val file = output.readAttempt(name)
      try Message.untilEnd(Message.read(file)).foreach(message => say("rejections", message.bytes)) finally file.close()
    }
    output.keep(if (partitions == 0) "m" else "r", parts, plan.get("compression").asText)
    cutTasks + splits.size + partitions + (if (totalOrder) 1 + maps.getNumPartitions else 0)
  }

  private def explain(failure: Throwable): Unit = {
    val causes = Iterator.iterate(failure)(_.getCause).takeWhile(_ != null).take(20).toList
    causes.collectFirst { case task: TaskFailure => task } match {
      case Some(task) => say("failure", task.packed)
      case None       => say("problem", Json.text(Option(causes.last.getMessage).getOrElse(causes.last.toString)))
    }
    failure.printStackTrace()
  }

  def main(args: Array[String]): Unit = {
    val caller = new DataInputStream(System.in)
    val Seq(planNote, settings, script) = Message.untilEnd(Message.read(caller)).toVector
    val plan = Json.parse(planNote.bytes)
    val opened = new CompletableFuture[(SparkContext, Output)]
    val mayCommit = new CountDownLatch(1)
    def quit(): Unit =
      try for ((spark, output) <- Option(opened.getNow(null))) { spark.stop(); output.discard() } finally System.exit(1)
    // The input ends without a word when the caller is aborted, or killed.
    inBackground(if (Try(Message.read(caller)).isSuccess) mayCommit.countDown() else quit())
    try {
      val spark = new SparkContext(new SparkConf().setIfMissing("spark.serializer", classOf[KryoSerializer].getName))
      val output = new Output(plan.get("output"), spark.hadoopConfiguration)
      opened.complete((spark, output))
      output.open()
      ship(spark, script)
      say("ready", runJob(spark, plan, settings, output).toString.getBytes(UTF_8))
      mayCommit.await()
      output.commit()
      say("committed", "true".getBytes(UTF_8))
      spark.stop()
      System.exit(0)
    } catch { case failure: Throwable => explain(failure); quit() }
  }
}
