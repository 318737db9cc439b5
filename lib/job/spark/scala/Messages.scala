// What passes between this side and node. protocol.ts describes it.

package spillway

import java.io.{DataInputStream, DataOutputStream}
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}

/** Only for short strings, such as names: Jackson refuses one of over 20M characters. */
object Json {
  private val mapper = new ObjectMapper
  def parse(bytes: Array[Byte]): JsonNode = mapper.readTree(bytes)
  def text(value: String): Array[Byte] = mapper.writeValueAsBytes(value)
  def of(members: (String, Any)*): Array[Byte] = {
    val map = new java.util.LinkedHashMap[String, Any]
    for ((name, value) <- members) map.put(name, value)
    mapper.writeValueAsBytes(map)
  }
  def elements(array: JsonNode): Seq[JsonNode] = (0 until array.size).map(array.get)
}

case class Message(kind: Int, bytes: Array[Byte]) {
  def header = ByteBuffer.wrap(bytes)
  def writeTo(out: DataOutputStream): Unit = { out.write(kind); out.writeInt(bytes.length); out.write(bytes) }
}

object Message {
  val Data = 0; val Note = 1; val End = 2; val Failure = 3; val Block = 4; val Range = 5; val Rejections = 6
  val end = Message(End, Array())

  def read(in: DataInputStream): Message = {
    val message = Message(in.readByte(), new Array[Byte](in.readInt()))
    in.readFully(message.bytes)
    message
  }

  def untilEnd(next: => Message): Iterator[Message] = Iterator.continually(next).takeWhile(_.kind != End)
}

/** Holds an error as node packed it. */
class TaskFailure(val packed: Array[Byte]) extends RuntimeException(new String(packed.take(2000), UTF_8))
