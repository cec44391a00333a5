# From the checkout's root: docker build --file infra/Dockerfile --tag newsvane .
FROM python:3.13-slim
RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir --constraint /source/requirements/dev.txt /source \
    && useradd --system newsvane \
    && install --directory --owner newsvane --mode 700 /data
USER newsvane
ENV NEWSVANE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["newsvane"]
CMD ["serve", "--host", "0.0.0.0"]
