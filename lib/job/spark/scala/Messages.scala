// What passes between this side and node. protocol.ts describes it.

package spillway

import java.io.ByteArrayOutputStream
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.{ByteBuffer, ByteOrder}

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.hadoop.io.WritableComparator.compareBytes
import org.apache.spark.Partitioner

object Json {
  private val mapper = new ObjectMapper
  def parse(text: String): JsonNode = mapper.readTree(text)
  def of(members: (String, Any)*): String = {
    val map = new java.util.LinkedHashMap[String, Any]
    for ((name, value) <- members) map.put(name, value)
    mapper.writeValueAsString(map)
  }
  def elements(array: JsonNode): Seq[JsonNode] = (0 until array.size).map(array.get)
}

case class Message(tag: Int, bytes: Array[Byte]) {
  def text = new String(bytes, UTF_8)
}

object Message {
  val Data = 0; val Note = 1; val End = 2; val Failure = 3
  def note(json: String) = Message(Note, json.getBytes(UTF_8))
}

/** The message is an error as node packed it. */
class TaskFailure(packed: String) extends RuntimeException(packed)

/** Frames are whole records, so they are their own shuffle keys. */
object Frames extends Ordering[Array[Byte]] {
  private val Header = 8
  private def int(bytes: Array[Byte], at: Int) = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(at)
  def compare(a: Array[Byte], b: Array[Byte]): Int = compareBytes(a, Header, int(a, 0), b, Header, int(b, 0))

  def in(batch: Array[Byte]): Iterator[Array[Byte]] = {
    def end(start: Int) = start + Header + int(batch, start) + int(batch, start + 4)
    Iterator.iterate(0)(start => if (start < batch.length) end(start) else start)
      .takeWhile(_ < batch.length).map(start => java.util.Arrays.copyOfRange(batch, start, end(start)))
  }

  def batches(frames: Iterator[Array[Byte]]): Iterator[Message] = Iterator.continually {
    val batch = new ByteArrayOutputStream(Tasks.Piece)
    while (batch.size < Tasks.Piece && frames.hasNext) batch.write(frames.next())
    Message(Message.Data, batch.toByteArray)
  }.takeWhile(_.bytes.nonEmpty)

  class ByPrefix(val numPartitions: Int) extends Partitioner {
    def getPartition(frame: Any): Int =
      if (numPartitions == 1) 0 else ByteBuffer.wrap(frame.asInstanceOf[Array[Byte]]).getChar(Header).toInt
  }
}
