/* A coprocessor that makes one step of the write protocol go wrong. It runs after Sidekey's, in the
 * region servers. A read with the attribute `saboteur` tells a region what to do from then on:
 *
 *   refuse     fail each durable write: on a data table its commit, on an index table its announce
 *   forget     acknowledge and drop each write that skips the WAL: on an index table, the settles
 *   none
 */

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.MiniBatchOperationInProgress;
import org.apache.hadoop.hbase.regionserver.OperationStatus;
import org.apache.hadoop.hbase.util.Bytes;

public final class Saboteur implements RegionCoprocessor, RegionObserver {
  static final String ATTRIBUTE = "saboteur";

  private volatile String order = "none";

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return Optional.of(this);
  }

  @Override
  public void preGetOp(
      ObserverContext<RegionCoprocessorEnvironment> context, Get get, List<Cell> result) {
    byte[] given = get.getAttribute(ATTRIBUTE);
    if (given != null) order = Bytes.toString(given);
  }

  @Override
  public void preBatchMutate(
      ObserverContext<RegionCoprocessorEnvironment> context,
      MiniBatchOperationInProgress<Mutation> batch)
      throws IOException {
    for (int i = 0; i < batch.size(); i++) {
      boolean durable = batch.getOperation(i).getDurability() != Durability.SKIP_WAL;
      if (durable && order.equals("refuse")) throw new DoNotRetryIOException("sabotaged");
      if (!durable && order.equals("forget")) batch.setOperationStatus(i, OperationStatus.SUCCESS);
    }
  }
}
