import { InterceptingCall, type Interceptor, Metadata, type NextCall, status } from '@grpc/grpc-js'
import { defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client'
import { messageOf } from '../../schemas/errors.js'

/** A call that sends nothing, and ends with a status that is not retried. */
const cancelledCall = (details: string): ReturnType<NextCall> => ({
  start(_, listener) {
    listener?.onReceiveMessage?.(null)
    listener?.onReceiveStatus?.({ code: status.CANCELLED, details, metadata: new Metadata() })
  },
  cancelWithStatus() {},
  sendMessageWithContext() {},
  sendMessage() {},
  startRead() {},
  halfClose() {},
  getPeer: () => '',
  getAuthContext: () => null,
})

/** The client retries from a timer, where the error that a closed channel throws would end the process. */
const cancelIfClosed: Interceptor = (options, nextCall) => {
  try {
    return new InterceptingCall(nextCall(options))
  } catch (error) {
    return new InterceptingCall(cancelledCall(messageOf(error)))
  }
}

/** The client's usual retries. A call that is waiting for one when its connection closes is rejected. */
export const RETRIES: Interceptor[] = [makeGrpcRetryInterceptor(defaultGrpcRetryOptions()), cancelIfClosed]
