package spillway

import java.io.{DataInputStream, DataOutputStream, EOFException, File, IOException}
import java.net.URI
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit.SECONDS
import java.util.zip.CRC32

import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FSDataInputStream, FSDataOutputStream, FileSystem, LocalFileSystem, Path}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.util.{CollectionAccumulator, SerializableConfiguration}
import org.apache.spark.{SparkFiles, TaskContext}

/** A checksum of the first and last bytes that a file had when it was `size` long. It survives appending. */
case class Stamp(size: Long, ends: Long)

/** A whole file has no `range`. Only a file that several tasks open needs a stamp. */
case class Split(uri: URI, name: String, input: Int, start: Long, end: Long, range: Option[Message] = None,
    stamp: Option[Stamp] = None)

/** What one attempt at a task has counted. Its rejected records wait in a file among the attempts. */
case class Report(op: String, task: Int, json: Array[Byte], rejections: Option[String])

object Tasks {
  val Piece = 262144
  val Script = "spillway-task.mjs"

  /** Without the checksum files that Hadoop would put beside local ones. */
  def fileSystem(path: Path, conf: Configuration): FileSystem = path.getFileSystem(conf) match {
    case local: LocalFileSystem => local.getRaw
    case other                  => other
  }

  private def changed(split: Split) =
    new IOException(s"${split.name} changed during the run; run again when nothing writes to it, or on a copy")

  private def unlessCutShort[T](split: Split)(read: => T): T =
    try read catch { case _: EOFException => throw changed(split) }

  private def stampOf(file: FSDataInputStream, size: Long): Stamp = {
    val sample = new Array[Byte](math.min(size, 1024L).toInt)
    val checksum = new CRC32
    for (at <- Seq(0L, size - sample.length)) { file.readFully(at, sample); checksum.update(sample) }
    Stamp(size, checksum.getValue)
  }
}

/** What executors do. */
class Tasks(node: String, settings: Message, attempts: URI, hadoop: Broadcast[SerializableConfiguration],
    reports: CollectionAccumulator[Report]) extends Serializable {

  /** Starts node for one assignment, feeds it from another thread, and gives what it sends. */
  def run(op: String, task: Int, input: Iterator[Message], more: (String, Any)*): Iterator[Message] = {
    val context = TaskContext.get
    // The shell only moves our channel to descriptor 3, out of reach of what the job prints.
    val process = new ProcessBuilder("sh", "-c", "exec \"$@\" 3>&1 1>&2", "sh", node, "--enable-source-maps",
      SparkFiles.get(Tasks.Script))
      .directory(new File(SparkFiles.getRootDirectory())).redirectError(ProcessBuilder.Redirect.INHERIT).start()
    val onShutdown = sys.addShutdownHook(process.destroyForcibly())
    context.addTaskCompletionListener[Unit] { _ => process.destroyForcibly(); Try(onShutdown.remove()) }
    val inputFailure = new CompletableFuture[Throwable]
    val assignment = Message(Message.Note, Json.of(Seq("op" -> op, "task" -> task) ++ more: _*))
    val messages = Iterator(settings, assignment) ++ input ++ Iterator(Message.end)

    Driver.inBackground {
      val out = new DataOutputStream(process.getOutputStream)
      def send(message: Message) =
        try { message.writeTo(out); out.flush(); true }
        catch { case _: IOException => false } // Node has gone, and its own account of why is the better.
      try {
        if (messages.forall(send)) out.close()
        while (!process.waitFor(1, SECONDS)) if (context.isInterrupted()) process.destroyForcibly()
      } catch { case cause: Throwable => inputFailure.complete(cause); process.destroyForcibly() }
    }

    val in = new DataInputStream(process.getInputStream)
    val rejectionsName = s"rejections-${context.taskAttemptId()}"
    var rejections = Option.empty[FSDataOutputStream]
    context.addTaskCompletionListener[Unit](_ => Try(rejections.foreach(_.close())))
    def receive(): Message = {
      val message = try Message.read(in) catch { case _: IOException => throw inputFailure.getNow(died(process.waitFor())) }
      if (message.kind == Message.Failure) throw new TaskFailure(message.bytes)
      if (message.kind == Message.Rejections && rejections.isEmpty) rejections = Some(create(rejectionsName))
      if (message.kind == Message.Rejections || message.kind == Message.End) rejections.foreach(message.writeTo)
      if (message.kind == Message.End) {
        rejections.foreach(_.close())
        reports.add(Report(op, task, message.bytes, rejections.map(_ => rejectionsName)))
      }
      message
    }
    Message.untilEnd(receive()).filter(_.kind != Message.Rejections)
  }

  private def died(code: Int) = new IOException(
    if (code == 126 || code == 127)
      s"an executor cannot start $node; install Node.js there, or name it with --conf spark.spillway.node=PATH"
    else s"node ended with code $code on an executor; that executor's stderr may say why")

  private def open(split: Split): FSDataInputStream = {
    val path = new Path(split.uri)
    Tasks.fileSystem(path, hadoop.value.value).open(path)
  }

  def stamped(whole: Split): Split = {
    val file = open(whole)
    try whole.copy(stamp = Some(Tasks.unlessCutShort(whole)(Tasks.stampOf(file, whole.end)))) finally file.close()
  }

  def read(op: String, task: Int, split: Split): Iterator[Message] = {
    val file = open(split)
    TaskContext.get.addTaskCompletionListener[Unit](_ => file.close())
    if (split.start > 0) Tasks.unlessCutShort(split)(file.seek(split.start))
    val bytes = Iterator.iterate(split.start)(_ + Tasks.Piece).takeWhile(_ < split.end).map { at =>
      val piece = new Array[Byte](math.min(Tasks.Piece.toLong, split.end - at).toInt)
      Tasks.unlessCutShort(split) {
        file.readFully(piece)
        val isLast = at + piece.length == split.end
        if (isLast && split.stamp.exists(stamp => Tasks.stampOf(file, stamp.size) != stamp)) throw Tasks.changed(split)
      }
      Message(Message.Data, piece)
    }
    run(op, task, split.range.iterator ++ bytes,
      "name" -> split.name, "input" -> split.input, "size" -> split.end, "hasRange" -> split.range.isDefined)
  }

  private def create(name: String): FSDataOutputStream = {
    val folder = new Path(attempts)
    val files = Tasks.fileSystem(folder, hadoop.value.value)
    if (!files.exists(folder))
      throw new IOException(s"an executor cannot see $folder; the whole cluster must reach the output")
    files.create(new Path(folder, name))
  }

  /** Each attempt writes a file of its own, and gives its name. Only the driver knows which one counts. */
  def write(output: Iterator[Message]): String = {
    val name = s"attempt-${TaskContext.get.taskAttemptId()}"
    val file = create(name)
    try { output.foreach(message => file.write(message.bytes)); file.hsync() } finally file.close()
    name
  }
}
