import java.io.*;
import org.apache.hadoop.io.*;

/** The Java twin of the tests' own Writable class. */
public class Visit implements Writable {
  private final Text user = new Text();
  private int time;

  public void write(DataOutput out) throws IOException {
    user.write(out);
    out.writeInt(time);
  }

  public void readFields(DataInput in) throws IOException {
    user.readFields(in);
    time = in.readInt();
  }

  public int hashCode() {
    return user.hashCode();
  }

  public String toString() {
    return user + "@" + time;
  }
}
